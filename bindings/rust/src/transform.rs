//! Transforms of closures. Each runs its closure on placeholders, in Rust alone: no closure crosses
//! into C, so a panic in one unwinds as usual.

use crate::{ffi, Array, Error, ErrorKind, Function, Result};
use std::collections::VecDeque;
use std::sync::Mutex;
use std::{array, vec};

/// The most traces that a compiled closure keeps.
const MAX_TRACES: usize = 64;

/// What a closure may return to [`compile`], [`grad`] and the like: an [`Array`], a fixed-size
/// array or a tuple of such things, or a `Result` of one.
pub trait Outputs: Flatten {
    /// The same without the `Result`.
    type Arrays: Outputs<Arrays = Self::Arrays> + Rebuild;
}

// These two cannot be named outside the crate, which seals `Outputs`.
pub trait Flatten: Sized {
    fn flatten(self, list: &mut Vec<Array>) -> Result<()>;

    fn into_list(self) -> Result<Vec<Array>> {
        let mut list = Vec::new();
        self.flatten(&mut list).map(|()| list)
    }
}

pub trait Rebuild {
    fn rebuild(list: &mut vec::IntoIter<Array>) -> Self;
}

impl Outputs for Array {
    type Arrays = Array;
}

impl Flatten for Array {
    fn flatten(self, list: &mut Vec<Array>) -> Result<()> {
        list.push(self);
        Ok(())
    }
}

impl Rebuild for Array {
    fn rebuild(list: &mut vec::IntoIter<Array>) -> Self {
        list.next().expect("a function gives what was traced")
    }
}

impl<O: Outputs> Outputs for Result<O> {
    type Arrays = O::Arrays;
}

impl<O: Flatten> Flatten for Result<O> {
    fn flatten(self, list: &mut Vec<Array>) -> Result<()> {
        self?.flatten(list)
    }
}

impl<O: Outputs, const N: usize> Outputs for [O; N] {
    type Arrays = [O::Arrays; N];
}

impl<O: Flatten, const N: usize> Flatten for [O; N] {
    fn flatten(self, list: &mut Vec<Array>) -> Result<()> {
        self.into_iter().try_for_each(|item| item.flatten(list))
    }
}

impl<O: Rebuild, const N: usize> Rebuild for [O; N] {
    fn rebuild(list: &mut vec::IntoIter<Array>) -> Self {
        array::from_fn(|_| O::rebuild(list))
    }
}

macro_rules! tuples {
    ($(($($t:ident $i:tt),*))*) => {$(
        impl<$($t: Outputs),*> Outputs for ($($t),*) {
            type Arrays = ($($t::Arrays),*);
        }

        impl<$($t: Flatten),*> Flatten for ($($t),*) {
            fn flatten(self, list: &mut Vec<Array>) -> Result<()> {
                $(self.$i.flatten(list)?;)*
                Ok(())
            }
        }

        impl<$($t: Rebuild),*> Rebuild for ($($t),*) {
            fn rebuild(list: &mut vec::IntoIter<Array>) -> Self {
                ($($t::rebuild(list)),*)
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
}

fn rebuild<T: Rebuild>(list: Vec<Array>) -> T {
    T::rebuild(&mut list.into_iter())
}

fn run<const N: usize, O: Outputs>(
    f: impl FnOnce([&Array; N]) -> O,
    inputs: &[Array],
) -> Result<Vec<Array>> {
    f(array::from_fn(|i| &inputs[i])).into_list()
}

fn trace<const N: usize, O: Outputs>(
    f: impl FnOnce([&Array; N]) -> O,
    examples: [&Array; N],
) -> Result<Function> {
    Function::trace(examples, |inputs| run(f, inputs))
}

fn all<const N: usize>() -> [usize; N] {
    array::from_fn(|i| i)
}

/// `f`, without the host's share of a call. It runs once for each set of shapes, types and device,
/// of which the last 64 are kept. A call starts its kernels, and returns without waiting.
///
/// Whatever `f` captures is a constant, and it cannot read what depends on its arguments.
///
/// ```
/// use ferrule::{compile, Array, DType};
///
/// let step = compile(|[x, v]| (x + 0.5 * v, v - 1.0));
/// let (mut x, mut v) = (Array::zeros(&[], DType::Float32), Array::ones(&[], DType::Float32));
/// for _ in 0..4 {
///     (x, v) = step([&x, &v])?;
/// }
/// assert_eq!(x.item::<f32>()?, -1.0);
/// # Ok::<(), ferrule::Error>(())
/// ```
pub fn compile<const N: usize, O: Outputs>(
    f: impl Fn([&Array; N]) -> O,
) -> impl Fn([&Array; N]) -> Result<O::Arrays> {
    let traces = Traces::default();
    move |inputs| {
        let function = match traces.find(&inputs) {
            Some(function) => function,
            None => traces.add(trace(&f, inputs)?),
        };
        function.call(inputs).map(rebuild)
    }
}

/// The most recently used is first. The lock is not held while tracing, calling or dropping one.
#[derive(Default)]
struct Traces(Mutex<VecDeque<Function>>);

impl Traces {
    fn find(&self, inputs: &[&Array]) -> Option<Function> {
        let mut traces = ffi::lock(&self.0);
        let accepts = |trace: &Function| trace.accepts(inputs.iter().copied());
        let position = traces.iter().position(accepts)?;
        let found = traces.remove(position)?;
        traces.push_front(found.clone());
        Some(found)
    }

    fn add(&self, function: Function) -> Function {
        let mut traces = ffi::lock(&self.0);
        traces.push_front(function.clone());
        let _oldest = (traces.len() > MAX_TRACES).then(|| traces.pop_back());
        drop(traces);
        function
    }
}

/// The function for the gradient of `f`'s first output, a real number, with respect to each
/// argument. Capture the arrays that need none. Each call runs `f`; [`compile`] around it skips
/// that.
///
/// ```
/// use ferrule::{grad, Array};
///
/// let x = Array::from_slice(&[1.0f32, 2.0], &[2])?;
/// let [slope] = grad(|[x]| x.pow(3).sum(.., false))([&x])?;
/// assert_eq!(slope.round().to_vec::<f32>()?, [3.0, 12.0]);
/// # Ok::<(), ferrule::Error>(())
/// ```
pub fn grad<const N: usize, O: Outputs>(
    f: impl Fn([&Array; N]) -> O,
) -> impl Fn([&Array; N]) -> Result<[Array; N]> {
    move |inputs| {
        let function = trace(&f, inputs)?.grad(&all::<N>())?;
        function.apply(inputs).map(rebuild)
    }
}

/// The same as [`grad`], but it gives `f`'s outputs before the gradients.
#[allow(clippy::type_complexity)] // An alias would only hide it.
pub fn value_and_grad<const N: usize, O: Outputs>(
    f: impl Fn([&Array; N]) -> O,
) -> impl Fn([&Array; N]) -> Result<(O::Arrays, [Array; N])> {
    move |inputs| {
        let function = trace(&f, inputs)?.value_and_grad(&all::<N>())?;
        function.apply(inputs).map(rebuild)
    }
}

/// Forward mode: `f`'s outputs, and their tangents, given a tangent like each input.
pub fn jvp<const N: usize, O: Outputs>(
    f: impl FnOnce([&Array; N]) -> O,
    inputs: [&Array; N],
    tangents: [&Array; N],
) -> Result<(O::Arrays, O::Arrays)> {
    let function = trace(f, inputs)?.jvp(&all::<N>())?;
    let arguments = inputs.into_iter().chain(tangents);
    function.apply(arguments).map(rebuild)
}

/// Reverse mode: `f`'s outputs, and the cotangent of each input, given one like each output.
pub fn vjp<const N: usize, const M: usize, O: Outputs>(
    f: impl FnOnce([&Array; N]) -> O,
    inputs: [&Array; N],
    cotangents: [&Array; M],
) -> Result<(O::Arrays, [Array; N])> {
    let function = trace(f, inputs)?.vjp(&all::<N>())?;
    let arguments = inputs.into_iter().chain(cotangents);
    function.apply(arguments).map(rebuild)
}

/// `f` on a batch of examples at once. They lie along the given axis of each argument, or with
/// `None` share it, and along the first axis of each output.
pub fn vmap<const N: usize, O: Outputs>(
    f: impl Fn([&Array; N]) -> O,
    axes: [Option<isize>; N],
) -> impl Fn([&Array; N]) -> Result<O::Arrays> {
    move |inputs| {
        let (mut size, mut example) = (None, Vec::new());
        for (input, axis) in inputs.into_iter().zip(axes) {
            let mut shape = axis.map_or_else(|| input.shape(), |axis| input.shape_from(axis))?;
            if axis.is_some() {
                size.get_or_insert(shape.remove(0));
            }
            example.push(input.placeholder_with(&shape)?);
        }
        let no_size = || Error::new(ErrorKind::Argument, "vmap: no argument has an axis to map");
        let size = size.ok_or_else(no_size)?;
        let function = Function::new(&example, &run(&f, &example)?)?.vmap(size, &axes, &[])?;
        function.apply(inputs).map(rebuild)
    }
}
