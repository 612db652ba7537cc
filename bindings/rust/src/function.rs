//! Recorded functions, and the transforms that make one of another.

use crate::call::Operands;
use crate::handle::Owned;
use crate::{ffi, raw, Array, Result, Stream};
use std::ptr;
use std::sync::Arc;

/// A graph that is recorded once, over placeholders, and then called with arrays of those shapes
/// and types.
///
/// It takes and gives lists of any length. For a fixed number of arrays,
/// [`compile`](crate::compile) and [`grad`](crate::grad) are simpler.
#[derive(Clone, Debug)]
pub struct Function {
    handle: Arc<Owned<raw::fr_function>>,
    stream: Stream, // For a call without inputs.
}

type Derivative =
    unsafe extern "C" fn(raw::fr_function, raw::fr_ints, *mut raw::fr_function) -> raw::fr_status;

impl Function {
    /// The function from `inputs`, which are different [placeholders](Array::placeholder), to
    /// `outputs`. Any other array that those depend on is a constant.
    pub fn new<'a, 'b>(
        inputs: impl IntoIterator<Item = &'a Array>,
        outputs: impl IntoIterator<Item = &'b Array>,
    ) -> Result<Self> {
        let (inputs, outputs) = (Operands::new(inputs), Operands::new(outputs));
        let (from, to) = (inputs.as_ptr(), outputs.as_ptr());
        // SAFETY: the lists have those lengths, and there is room for the handle.
        Self::create(outputs.stream_or_default(), |made| unsafe {
            raw::fr_function_create(from, inputs.len(), to, outputs.len(), made)
        })
    }

    /// Records what `body` does with placeholders that are like `examples`.
    pub fn trace<'a>(
        examples: impl IntoIterator<Item = &'a Array>,
        body: impl FnOnce(&[Array]) -> Result<Vec<Array>>,
    ) -> Result<Self> {
        let like = |x: &Array| x.placeholder_with(&x.shape()?);
        let inputs = examples.into_iter().map(like).collect::<Result<Vec<_>>>()?;
        Self::new(&inputs, &body(&inputs)?)
    }

    /// The number of inputs.
    pub fn input_count(&self) -> Result<usize> {
        Ok(query!(fr_function_get_info(self.as_raw()) -> fr_function_info)?.input_count)
    }

    /// The number of outputs.
    pub fn output_count(&self) -> Result<usize> {
        Ok(query!(fr_function_get_info(self.as_raw()) -> fr_function_info)?.output_count)
    }

    /// Whether the arrays have the number, shapes, types and device of the function's inputs.
    pub fn accepts<'a>(&self, inputs: impl IntoIterator<Item = &'a Array>) -> bool {
        let inputs = Operands::new(inputs);
        // SAFETY: the list has that length.
        unsafe { raw::fr_function_accepts(self.as_raw(), inputs.as_ptr(), inputs.len()) }
    }

    /// Starts the function on its first input's stream, and gives its outputs without waiting.
    pub fn call<'a>(&self, inputs: impl IntoIterator<Item = &'a Array>) -> Result<Vec<Array>> {
        self.start(&Operands::new(inputs), false)
    }

    /// The same, but it may update an input in its own memory, when no clone holds that.
    pub fn call_owned(&self, inputs: impl IntoIterator<Item = Array>) -> Result<Vec<Array>> {
        let inputs: Vec<_> = inputs.into_iter().collect();
        let outputs = self.start(&Operands::new(&inputs), true)?;
        for input in inputs {
            input.forget_handle();
        }
        Ok(outputs)
    }

    /// Only records the function's operations, which then fuse with what comes before and after.
    pub fn apply<'a>(&self, inputs: impl IntoIterator<Item = &'a Array>) -> Result<Vec<Array>> {
        let (inputs, count) = (Operands::new(inputs), self.output_count()?);
        let stream = inputs.stream.unwrap_or(&self.stream);
        let (scope, function) = (stream.scope(), self.as_raw());
        // SAFETY: the lists have those lengths.
        Array::own_all(stream, count, |out| unsafe {
            raw::fr_function_apply(scope, function, inputs.as_ptr(), inputs.len(), out, count)
        })
    }

    /// The function for the gradient of the first output, a real number, with respect to each of
    /// the inputs at these positions.
    pub fn grad(&self, inputs: &[usize]) -> Result<Self> {
        self.derive(raw::fr_grad, inputs)
    }

    /// The same, but it gives all this function's outputs before the gradients.
    pub fn value_and_grad(&self, inputs: &[usize]) -> Result<Self> {
        self.derive(raw::fr_value_and_grad, inputs)
    }

    /// Forward mode. It takes the inputs, and then a tangent like each one that is listed. It gives
    /// the outputs, and then the tangent of each.
    pub fn jvp(&self, inputs: &[usize]) -> Result<Self> {
        self.derive(raw::fr_jvp, inputs)
    }

    /// Reverse mode. It takes the inputs, and then a cotangent like each output. It gives the
    /// outputs, and then the cotangent of each input that is listed.
    pub fn vjp(&self, inputs: &[usize]) -> Result<Self> {
        self.derive(raw::fr_vjp, inputs)
    }

    /// The function on `size` examples at once. Each input and output gains an axis at the place
    /// that its item gives, or with `None` is the same for all. An empty list says 0 for all.
    pub fn vmap(
        &self,
        size: usize,
        input_axes: &[Option<isize>],
        output_axes: &[Option<isize>],
    ) -> Result<Self> {
        // The least isize is no axis, and must not be taken for FR_UNMAPPED.
        let mapped = |axis: isize| (axis as i64).max(raw::FR_UNMAPPED + 1);
        let [inputs, outputs] = [input_axes, output_axes].map(|axes| -> Vec<i64> {
            let axes = axes.iter();
            axes.map(|axis| axis.map_or(raw::FR_UNMAPPED, mapped))
                .collect()
        });
        let (inputs, outputs) = (ffi::ints(&inputs), ffi::ints(&outputs));
        // SAFETY: the lists have those lengths, and there is room for the handle.
        Self::create(self.stream.clone(), |made| unsafe {
            raw::fr_vmap(self.as_raw(), ffi::count(size), inputs, outputs, made)
        })
    }

    /// The function with derivatives of your own, as a custom kernel needs. Both rules take its
    /// inputs and its outputs. Then `jvp` takes a tangent like each input, and gives one like each
    /// output; `vjp` does the opposite. A missing rule is the transpose of the other.
    pub fn with_derivative(&self, jvp: Option<&Self>, vjp: Option<&Self>) -> Result<Self> {
        let [jvp, vjp] = [jvp, vjp].map(|rule| rule.map_or(ptr::null(), |rule| rule.handle.get()));
        // SAFETY: each rule is null or borrowed, and there is room for the handle.
        Self::create(self.stream.clone(), |made| unsafe {
            raw::fr_custom_derivative(self.as_raw(), jvp, vjp, made)
        })
    }

    fn as_raw(&self) -> raw::fr_function {
        *self.handle.get()
    }

    fn create(
        stream: Stream,
        make: impl FnOnce(*mut raw::fr_function) -> raw::fr_status,
    ) -> Result<Self> {
        let handle = Arc::new(Owned::create(make)?);
        Ok(Self { handle, stream })
    }

    fn derive(&self, derivative: Derivative, inputs: &[usize]) -> Result<Self> {
        let inputs: Vec<_> = inputs.iter().copied().map(ffi::count).collect();
        // SAFETY: the list has that length, and there is room for the handle.
        Self::create(self.stream.clone(), |made| unsafe {
            derivative(self.as_raw(), ffi::ints(&inputs), made)
        })
    }

    /// If `gives_inputs`, success releases their handles.
    fn start(&self, inputs: &Operands, gives_inputs: bool) -> Result<Vec<Array>> {
        let (stream, count) = (inputs.stream.unwrap_or(&self.stream), self.output_count()?);
        let flags = gives_inputs.then(|| vec![true; inputs.len()]);
        let given = flags.as_ref().map_or(ptr::null(), Vec::as_ptr);
        let (scope, function, list) = (stream.scope(), self.as_raw(), inputs.as_ptr());
        // SAFETY: the lists have those lengths.
        Array::own_all(stream, count, |outputs| unsafe {
            raw::fr_function_call(scope, function, list, inputs.len(), given, outputs, count)
        })
    }
}

impl Array {
    /// A placeholder of this array's type, on its stream.
    pub(crate) fn placeholder_with(&self, shape: &[usize]) -> Result<Array> {
        self.stream().placeholder(shape, self.dtype()?).checked()
    }
}
