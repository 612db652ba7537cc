//! Operators, on arrays that are owned or borrowed, and on scalars.

use crate::{Array, Operand};
use std::ops;

macro_rules! binary {
    ($($trait:ident $method:ident, $assign_trait:ident $assign:ident: $c:ident;)*) => {$(
        binary!(@left_array $trait $method $c: Array, &Array);
        // One type of each kind, so that a literal's is inferred and `(2.0 * x).exp()` compiles.
        binary!(@left_scalar $trait $method $c: i64, f64);

        /// Gives this variable a new value. Clones keep the old one.
        impl<T: Operand> ops::$assign_trait<T> for Array {
            fn $assign(&mut self, other: T) {
                *self = ops::$trait::$method(&*self, other);
            }
        }
    )*};
    (@left_array $trait:ident $method:ident $c:ident: $($left:ty),*) => {$(
        impl<T: Operand> ops::$trait<T> for $left {
            type Output = Array;

            fn $method(self, other: T) -> Array {
                record!(self.stream(), $c(self, other))
            }
        }
    )*};
    (@left_scalar $trait:ident $method:ident $c:ident: $($left:ty),*) => {$(
        impl ops::$trait<&Array> for $left {
            type Output = Array;

            fn $method(self, other: &Array) -> Array {
                record!(other.stream(), $c(self, other))
            }
        }

        impl ops::$trait<Array> for $left {
            type Output = Array;

            fn $method(self, other: Array) -> Array {
                ops::$trait::$method(self, &other)
            }
        }
    )*};
}

binary! {
    Add add, AddAssign add_assign: fr_add;
    Sub sub, SubAssign sub_assign: fr_subtract;
    Mul mul, MulAssign mul_assign: fr_multiply;
    Div div, DivAssign div_assign: fr_divide;
    Rem rem, RemAssign rem_assign: fr_remainder;
    BitAnd bitand, BitAndAssign bitand_assign: fr_bitwise_and;
    BitOr bitor, BitOrAssign bitor_assign: fr_bitwise_or;
    BitXor bitxor, BitXorAssign bitxor_assign: fr_bitwise_xor;
    Shl shl, ShlAssign shl_assign: fr_bitwise_left_shift;
    Shr shr, ShrAssign shr_assign: fr_bitwise_right_shift;
}

macro_rules! unary {
    ($trait:ident $method:ident $c:ident: $($operand:ty),*) => {$(
        impl ops::$trait for $operand {
            type Output = Array;

            fn $method(self) -> Array {
                record!(self.stream(), $c(self))
            }
        }
    )*};
}

unary!(Neg neg fr_negative: Array, &Array);
unary!(Not not fr_bitwise_invert: Array, &Array);
