//! The tables from which enums and operations are made.
//!
//! A row of operations reads `name = c_function(parameters) -> Result;`. The parameters are in the
//! C function's order, and the compiler checks each against it through `Pass`. The result is an
//! `Array` unless the row says otherwise.

/// An enum whose variants stand for C's constants.
macro_rules! c_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $c:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* $variant,)*
        }

        #[allow(dead_code)] // Most enums travel in one direction.
        impl $name {
            pub(crate) fn to_raw(self) -> u32 {
                match self {
                    $(Self::$variant => $crate::raw::$c,)*
                }
            }

            /// Fails for a constant of a library that is newer than this crate.
            pub(crate) fn from_raw(value: u32) -> $crate::Result<Self> {
                match value {
                    $($crate::raw::$c => Ok(Self::$variant),)*
                    _ => Err($crate::Error::new(
                        $crate::ErrorKind::Unsupported,
                        format!("this crate knows no {} numbered {value}", stringify!($name)),
                    )),
                }
            }
        }

        impl $crate::call::Pass<u32> for $name {
            fn pass(&self, _: &mut $crate::call::Call) -> u32 {
                self.to_raw()
            }
        }
    };
}

/// Calls a C operation in a stream's scope, and owns what it gives.
macro_rules! record {
    ($stream:expr, $c:ident($($argument:expr),*)) => {{
        let stream: &$crate::Stream = $stream;
        let call = &mut $crate::call::Call::new(stream);
        // SAFETY: the library validates handles and numbers. `Pass` makes pointers only into the
        // arguments, which outlive the call, with their true lengths.
        let result = unsafe {
            $crate::raw::$c(call.scope(), $($crate::call::Pass::pass(&$argument, call)),*)
        };
        $crate::call::Recorded::own(result, stream)
    }};
}

macro_rules! or_array {
    () => {
        $crate::Array
    };
    ($result:ty) => {
        $result
    };
}

/// Methods of `Array`, which is the C function's first operand.
macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident = $c:ident($($p:ident: $t:ty),*) $(-> $result:ty)?;)*) => {
        impl $crate::Array {
            $(
                $(#[$doc])*
                #[must_use]
                pub fn $name(&self, $($p: $t),*) -> or_array!($($result)?) {
                    record!(self.stream(), $c(self $(, $p)*))
                }
            )*
        }
    };
}

/// Free functions, which run on the stream of their first operand.
macro_rules! functions {
    ($($(#[$doc:meta])*
       $name:ident = $c:ident($x:ident $(, $p:ident: $t:ty)*) $(-> $result:ty)?;)*) => {
        $(
            $(#[$doc])*
            #[must_use]
            pub fn $name($x: &$crate::Array, $($p: $t),*) -> or_array!($($result)?) {
                record!($x.stream(), $c($x $(, $p)*))
            }
        )*
    };
}

/// Arrays made from nothing: by a method of `Stream`, or by `Array` on the default stream.
macro_rules! constructors {
    ($($(#[$doc:meta])* $name:ident = $c:ident($($p:ident: $t:ty),*);)*) => {
        impl $crate::Stream {
            $(
                #[doc = concat!("[`Array::", stringify!($name), "`](crate::Array::",
                                stringify!($name), ") on this stream.")]
                #[must_use]
                pub fn $name(&self, $($p: $t),*) -> $crate::Array {
                    record!(self, $c($($p),*))
                }
            )*
        }

        impl $crate::Array {
            $(
                $(#[$doc])*
                #[must_use]
                pub fn $name($($p: $t),*) -> Self {
                    $crate::Stream::default().$name($($p),*)
                }
            )*
        }
    };
}

/// One of the C structs that begin with their size. Fields that are not given are zero.
macro_rules! sized {
    ($name:ident $(, $field:ident: $value:expr)* $(,)?) => {{
        #[allow(clippy::needless_update)] // The struct may grow.
        let value = $crate::raw::$name {
            struct_size: std::mem::size_of::<$crate::raw::$name>() as u32,
            $($field: $value,)*
            ..Default::default()
        };
        value
    }};
}

/// Calls a C function that takes handles and numbers, and last an info struct to fill.
macro_rules! query {
    ($c:ident($($argument:expr),*) -> $info:ident) => {{
        let mut info = sized!($info);
        // SAFETY: the library validates the arguments, and writes at most `struct_size` bytes.
        $crate::error::check(unsafe { $crate::raw::$c($($argument,)* &mut info) }).map(|()| info)
    }};
}
