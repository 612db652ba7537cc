//! The operations. Each only translates: its semantics are in the C header of its topic.

mod creation;
mod elementwise;
mod operators;
mod reduction;

pub mod distributed;
pub mod fft;
pub mod indexing;
pub mod linalg;
pub mod manipulation;
pub mod nn;
pub mod products;
pub mod random;
pub mod sorting;
