//! What the tests share.

use ferrule::{Array, Complex, DType, Device, Element, ErrorKind, Result};
use std::ffi::{c_char, c_int, c_void, CStr};
use std::fmt::Debug;
use std::future::Future;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{mpsc, Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};
use std::{env, thread};

/// How long a test waits for something that must happen.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Rows of `array => shape, elements;`. They are computed together, to share kernels.
macro_rules! expect {
    ($($array:expr => $shape:expr, $values:expr;)*) => {
        $crate::support::compare_all(&[$((
            stringify!($array),
            ferrule::Array::clone(&$array),
            &$shape,
            $values.into_iter().map(f64::from).collect(),
        )),*])
    };
}

pub fn live_handles() -> u64 {
    Device::open("cpu").unwrap().stats().unwrap().live_handles
}

/// A test's first variable, and so its last to be dropped, which then fails it if it has leaked.
/// Handles are counted for the whole process, so the tests take turns.
pub struct LeakCheck {
    _turn: MutexGuard<'static, ()>,
    before: u64,
}

pub fn leak_check() -> LeakCheck {
    static TURN: Mutex<()> = Mutex::new(());
    LeakCheck {
        _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner),
        before: live_handles(),
    }
}

impl Drop for LeakCheck {
    fn drop(&mut self) {
        if !thread::panicking() {
            // The port that wakes futures lingers a little.
            eventually("no handle is left", || live_handles() <= self.before);
        }
    }
}

#[track_caller]
pub fn eventually(what: &str, is_true: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_true() {
        assert!(start.elapsed() < PATIENCE / 6, "never true: {what}");
        thread::sleep(Duration::from_millis(2));
    }
}

pub fn floats(shape: &[usize], values: &[f32]) -> Array {
    Array::from_slice(values, shape).unwrap()
}

pub fn row<T: Element>(values: &[T]) -> Array {
    Array::from_slice(values, &[values.len()]).unwrap()
}

#[track_caller]
pub fn kind<T: Debug>(result: Result<T>) -> ErrorKind {
    result.unwrap_err().kind()
}

/// The elements as reals, of which a complex number has two.
fn reals(x: &Array) -> Result<Vec<f64>> {
    fn read<T: Element>(x: &Array, convert: fn(T) -> f64) -> Result<Vec<f64>> {
        Ok(x.to_vec()?.into_iter().map(convert).collect())
    }
    match x.dtype()? {
        DType::Bool => read::<bool>(x, f64::from),
        DType::Int32 => read::<i32>(x, f64::from),
        DType::Int64 => read::<i64>(x, |n| n as f64),
        DType::Complex64 => {
            let parts = |z: Complex<f32>| [f64::from(z.re), f64::from(z.im)];
            Ok(x.to_vec()?.into_iter().flat_map(parts).collect())
        }
        _ => read::<f32>(x, f64::from),
    }
}

#[track_caller]
pub fn compare_all(rows: &[(&str, Array, &[usize], Vec<f64>)]) {
    ferrule::eval(rows.iter().map(|row| &row.1)).unwrap();
    let is_close = |(got, want): (&f64, &f64)| {
        got == want || want.is_finite() && (got - want).abs() <= 2e-5 * want.abs().max(1.0)
    };
    let mut mistakes = Vec::new();
    for (text, array, shape, want) in rows {
        let (got_shape, got) = (array.shape().unwrap(), reals(array).unwrap());
        if got_shape != *shape || got.len() != want.len() || !got.iter().zip(want).all(is_close) {
            mistakes.push(format!(
                "{text} is {got_shape:?} {got:?}, not {shape:?} {want:?}"
            ));
        }
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

/// A waker, and the messages that it sends.
pub fn waker() -> (Waker, mpsc::Receiver<()>) {
    struct Sender(mpsc::Sender<()>);
    impl Wake for Sender {
        fn wake(self: Arc<Self>) {
            let _ = self.0.send(());
        }
    }
    let (sender, woken) = mpsc::channel();
    (Arc::new(Sender(sender)).into(), woken)
}

/// Polls only when woken, so a lost wake-up fails the test.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let (waker, woken) = waker();
    let mut future = std::pin::pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => woken.recv_timeout(PATIENCE).expect("the task is woken"),
        }
    }
}

/// Counts the drops of its tokens.
#[derive(Default)]
pub struct Drops(Arc<AtomicUsize>);
pub struct Token(Arc<AtomicUsize>);

impl Drops {
    pub fn token(&self) -> Token {
        Token(Arc::clone(&self.0))
    }

    pub fn count(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }
}

/// Whether `FERRULE_DEVICE` asks for the back end, whose tests then must not be skipped.
pub fn is_requested(backend: &str) -> bool {
    env::var("FERRULE_DEVICE").is_ok_and(|name| name.starts_with(backend))
}

extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// A function of a library that stays loaded; `None` without the library.
pub fn symbol(library: &CStr, name: &str) -> Option<*mut c_void> {
    const RTLD_NOW: c_int = 2;
    let name = std::ffi::CString::new(name).unwrap();
    // SAFETY: both are C strings, and drivers may be loaded at any time.
    unsafe {
        let library = dlopen(library.as_ptr(), RTLD_NOW);
        let symbol = (!library.is_null()).then(|| dlsym(library, name.as_ptr()))?;
        assert!(!symbol.is_null(), "no {name:?}");
        Some(symbol)
    }
}

/// Functions of a driver, which is loaded at run time so that the tests link without it.
macro_rules! driver {
    ($library:literal: $(fn $name:ident($($p:ident: $t:ty),*) -> $result:ty;)*) => {$(
        #[allow(non_snake_case, clippy::too_many_arguments)]
        unsafe fn $name($($p: $t),*) -> $result {
            type Function = unsafe extern "C" fn($($t),*) -> $result;
            let symbol = $crate::support::symbol($library, stringify!($name)).expect("the driver");
            // SAFETY: this is the function's type, and the caller keeps its contract.
            unsafe { std::mem::transmute::<*mut std::ffi::c_void, Function>(symbol)($($p),*) }
        }
    )*};
}
