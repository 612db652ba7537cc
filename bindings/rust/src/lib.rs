//! Lazy, fused arrays on CUDA, OpenCL and the CPU.
//!
//! ```
//! use ferrule::Array;
//!
//! let x = Array::from_slice(&[1.0f32, 2.0, 3.0, 4.0, 6.0, 8.0], &[2, 3])?;
//! let centred = &x - x.mean(-1, true); // Only recorded.
//! let y = (2.0 * centred).square().sum(-1, false);
//! assert_eq!(y.to_vec::<f32>()?, [8.0, 32.0]); // Computed here, and checked once.
//! # Ok::<(), ferrule::Error>(())
//! ```
//!
//! An operation on an [`Array`] records its result and returns at once. If it fails, the result
//! carries the [`Error`], and so does whatever is made from that. Reading it gives the error.
//!
//! | For | See |
//! |---|---|
//! | Operations | [`Array`], [`linalg`], [`fft`], [`random`], [`nn`], [`distributed`] |
//! | Where work runs | [`Device`], [`Stream`] |
//! | Waiting, with or without blocking | [`eval`], [`submit`], [`Event`], [`Port`] |
//! | Compiled functions and derivatives | [`compile`], [`grad`], [`vmap`], [`Function`] |
//! | Kernels of your own | [`Kernel`] |
//! | Files | [`Array::load`], [`Array::save`], [`archive`] |
//! | Other libraries' memory and queues | [`interop`], [`opencl`], [`cuda`] |
//!
//! The C headers have each operation's full contract. Arrays, devices, streams, events, functions
//! and kernels are `Send` and `Sync`, and may be dropped in any order, on any thread.

#![deny(missing_docs)]

#[cfg(not(all(unix, target_pointer_width = "64")))]
compile_error!("Ferrule needs a 64-bit Unix system");

#[rustfmt::skip]
pub mod raw;

#[macro_use]
mod macros;

mod array;
mod call;
mod device;
mod dtype;
mod error;
mod event;
mod ffi;
mod function;
mod future;
mod handle;
mod ops;
mod port;
mod stream;
mod transfer;
mod transform;

pub mod archive;
pub mod cuda;
pub mod interop;
pub mod kernel;
pub mod opencl;
pub mod system;

pub use array::{async_eval, eval, explain, Array};
pub use call::{Axes, Operand, Scalar};
pub use device::{Device, DeviceInfo, Stats};
pub use dtype::{Complex, DType, DTypeInfo, DTypeKind, Element};
pub use error::{Error, ErrorKind, Result};
pub use event::{submit, Event, UserEvent};
pub use function::Function;
pub use kernel::Kernel;
pub use ops::indexing::{Scatter, Subscript};
pub use ops::manipulation::{
    broadcast_arrays, broadcast_shapes, concat, meshgrid, stack, MeshIndexing, INFERRED,
};
pub use ops::products::einsum;
pub use ops::sorting::Side;
pub use ops::{distributed, fft, linalg, nn, random};
pub use port::Port;
pub use stream::{with_interrupt, Stream};
pub use transform::{compile, grad, jvp, value_and_grad, vjp, vmap, Outputs};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Guide;
