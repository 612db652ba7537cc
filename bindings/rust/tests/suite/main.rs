//! The tests, in one program to keep the build short. They run on the default device, which
//! `FERRULE_DEVICE` picks, and each ends by checking that no handle is left.

#[macro_use]
mod support;

mod arrays;
mod cuda;
mod elementwise;
mod events;
mod files;
mod foreign;
mod futures;
mod kernels;
mod lifetimes;
mod numerics;
mod opencl;
mod operations;
mod process;
mod transforms;
