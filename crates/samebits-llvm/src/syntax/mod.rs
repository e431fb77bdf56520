//! What can be read from the text alone, without building a graph.

pub mod attributes;
pub mod flow;
pub mod index;
pub mod layout;
pub mod lexer;
pub mod number;
