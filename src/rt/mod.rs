//! The runtime: what a C library would provide, on raw system calls.
