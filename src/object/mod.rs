//! Values, references and the heap.
