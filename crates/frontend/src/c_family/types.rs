//! Constant expressions that ask Clang about an operand's type, so that nothing here parses one.
//!
//! Every question is put to a typedef, since C++ templates cannot take variable-length arrays and
//! C has no templates. Each must be valid for any type: Clang checks the branch that is not taken.

use super::Language;
use gangway_directives::marker::{ARRAY, TypeCode};

#[rustfmt::skip]
const NUMBERS: [(&str, TypeCode); 16] = {
    use TypeCode::*;
    [
        ("signed char", I8), ("unsigned char", U8), ("short", I16), ("unsigned short", U16),
        ("int", I32), ("unsigned", U32), ("long", I64), ("unsigned long", U64),
        ("long long", I64), ("unsigned long long", U64),
        ("float", F32), ("double", F64), ("long double", LongDouble),
        ("_Complex float", ComplexF32), ("_Complex double", ComplexF64),
        ("_Complex long double", ComplexLongDouble),
    ]
};

/// The associations of a `_Generic` that gives a number's code.
fn number_codes(language: Language) -> String {
    let boolean = if language == Language::C { "_Bool" } else { "bool" };
    let character = format!("(char)-1 < 0 ? {} : {}", TypeCode::I8 as u32, TypeCode::U8 as u32);
    let numbers: String = NUMBERS.map(|(name, code)| format!("{name}: {}, ", code as u32)).concat();
    format!("{numbers}{boolean}: {}, char: {character}", TypeCode::Bool as u32)
}

/// What C++ files need declared before any question.
pub fn cxx_helpers() -> String {
    let code = |code: TypeCode| (code as u32).to_string();
    include_str!("helpers.hpp")
        .replace("NUMBER_CODES", &number_codes(Language::Cxx))
        .replace("POINTER_CODE", &code(TypeCode::Pointer))
        .replace("OTHER_CODE", &code(TypeCode::Other))
        .replace(
            "COMPLEX_OFFSET",
            &(TypeCode::ComplexF32 as u32 - TypeCode::F32 as u32).to_string(),
        )
}

/// The name of a typedef.
pub struct Type {
    pub name: String,
    pub language: Language,
}

impl Type {
    /// An lvalue of the type, never to be evaluated.
    fn value(&self) -> String {
        format!("(*({}*)0)", self.name)
    }

    /// What goes in `__typeof__` to name its elements. That evaluates its operand if the type has
    /// a variable length, hence the branch that is never taken.
    pub fn element(&self) -> String {
        format!("*(0 ? __builtin_addressof({}[0]) : 0)", self.value())
    }

    pub fn is_array(&self) -> String {
        let (name, value) = (&self.name, self.value());
        match self.language {
            // Only an array changes its type, beyond losing qualifiers, when it is read.
            Language::C => format!(
                "!__builtin_types_compatible_p(__typeof_unqual__({name}), __typeof__((void)0, {value}))"
            ),
            // `__is_array` is false for an array of length zero.
            Language::Cxx => format!("(__array_rank({name}) != 0)"),
        }
    }

    /// Whether its elements are reached through a pointer, as those of `std::vector` are.
    pub fn holds_pointer(&self) -> String {
        match self.language {
            Language::C => format!("!{}", self.is_array()),
            Language::Cxx => {
                let in_place = format!("sizeof(__gangway::in_place(({}*)0)) == 2", self.name);
                format!("!({} || {in_place})", self.is_array())
            }
        }
    }

    /// Its size, or zero if it is an array of unknown length. C cannot tell that from one of
    /// variable length.
    pub fn size_or_zero(&self) -> String {
        let (name, value) = (&self.name, self.value());
        let unknown = match self.language {
            Language::C => {
                let array = self.is_array();
                let element = format!("*__builtin_choose_expr({array}, {value}, &{value})");
                let fits =
                    |n| format!("__builtin_types_compatible_p({name}, __typeof__({element})[{n}])");
                format!("({} && {})", fits(1), fits(2))
            }
            Language::Cxx => format!("__is_unbounded_array({name})"),
        };
        format!("(!{unknown} * sizeof __builtin_choose_expr({unknown}, 0, {value}))")
    }

    /// Its [`TypeCode`], and the declarations that this needs first. In C, the elements of an
    /// array of more than `max_rank` dimensions count as [`TypeCode::Other`].
    pub fn code(&self, max_rank: usize) -> (String, String) {
        let mut declarations = String::new();
        let innermost = match self.language {
            Language::C => self.innermost_code(max_rank, &mut declarations),
            // Without the `decltype`, Clang 22 crashes on a template's members of a fixed type.
            Language::Cxx => {
                let same = format!("__remove_reference_t(decltype({}))", self.value());
                format!("decltype(__gangway::code((__remove_all_extents({same})*)0))::value")
            }
        };
        (declarations, format!("({} ? {ARRAY} : 0) + {innermost}", self.is_array()))
    }

    fn innermost_code(&self, max_rank: usize, declarations: &mut String) -> String {
        const POINTER_CLASS: u32 = 5;
        let mut inner = Type { name: self.name.clone(), ..*self };
        for rank in 1..=max_rank {
            let (array, value) = (inner.is_array(), inner.value());
            inner.name = format!("{}_{rank}", self.name);
            *declarations += &format!(
                "typedef __typeof__(*__builtin_choose_expr({array}, {value}, &{value})) {}; ",
                inner.name
            );
        }
        let value = inner.value();
        format!(
            "_Generic({value}, {}, default: __builtin_classify_type({value}) == {POINTER_CLASS} && !{} ? {} : {})",
            number_codes(Language::C),
            inner.is_array(),
            TypeCode::Pointer as u32,
            TypeCode::Other as u32,
        )
    }
}
