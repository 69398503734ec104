//! Checks a tree that a program built.
