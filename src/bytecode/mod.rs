//! CPython 3.12's bytecode format.
