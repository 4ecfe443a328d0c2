//! Writes the marker calls for one directive.
//!
//! Generated lines are flagged as a system header's, so they raise no warning in any dialect. Each
//! of the user's expressions gets a line of its own, with the number and column that it had in the
//! directive, so that Clang's errors point there.

use super::Language;
use super::lexer::{Kind as TokenKind, Lexer};
use super::lines::{Place, indent};
use super::types::{self, Type};
use gangway_directives::diagnostic::Location;
use gangway_directives::directive::{Count, Dimension, Expression, Plan, Value, Variable};
use gangway_directives::marker::{BEGIN, CONSTRUCTOR, END, END_SCOPE, OPERAND, SECTION, VALUE};
use gangway_directives::openmp::{EXCLUSIVE, NOWAIT, THREAD, THREAD_COUNT};
use gangway_directives::unit::{Kind, Role};

/// How many array dimensions C's type codes see through. Each costs compile time, and only a
/// reduction needs to know more than whether the elements are pointers.
const MAX_RANK: usize = 3;
const MAX_REDUCTION_RANK: usize = 8;

/// The declarations that a file with markers starts with.
pub fn prelude(language: Language) -> String {
    let linkage = if language == Language::Cxx { "extern \"C\" " } else { "" };
    let (address, size) = ("const volatile void *", "__typeof__(sizeof 0)");
    let markers = [
        (VALUE, "int, int, long long".to_owned()),
        (OPERAND, format!("int, int, {address}, {size}, int")),
        (SECTION, format!("int, int, {address}, int, long long, long long, {size}, int")),
        (CONSTRUCTOR, "int, int, void (*)(void *)".to_owned()),
        (BEGIN, "int".to_owned()),
        (END, "int".to_owned()),
        (END_SCOPE, "int *".to_owned()),
        (EXCLUSIVE, "void".to_owned()),
        (NOWAIT, "int".to_owned()),
        (THREAD, "int, int".to_owned()),
    ];
    let declare = |(name, parameters)| {
        format!("{linkage}void {name}({parameters}) __attribute__((__nothrow__));\n")
    };
    let openmp = format!(
        "{linkage}int {THREAD_COUNT}(int, int) __attribute__((__nothrow__));\n\
         {linkage}int __gangway_host_threads(void) __asm__(\"omp_get_max_threads\");\n\
         {linkage}void __gangway_require_shared_memory(void);\n\
         {linkage}int __gangway_device_number(long long);\n"
    );
    let helpers = if language == Language::Cxx { types::cxx_helpers() } else { String::new() };
    format!("# 1 \"<gangway>\" 3\n{}{openmp}{helpers}", markers.map(declare).concat())
}

pub struct Writer<'a> {
    language: Language,
    place: Place<'a>,
    /// Whether the file declares an array of this name without a length.
    may_lack_length: &'a dyn Fn(&str) -> bool,
    text: String,
}

impl<'a> Writer<'a> {
    pub fn new(
        language: Language,
        place: Place<'a>,
        may_lack_length: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        Self { language, place, may_lack_length, text: place.marker(place.line, true) }
    }

    /// The text, after which the next byte is at the writer's place.
    pub fn finish(self) -> String {
        self.text + &self.place.resume()
    }

    /// The text, for another writer to go on from.
    pub fn into_generated(self) -> String {
        self.text
    }

    pub fn write(&mut self, text: &str) -> &mut Self {
        self.text += text;
        self
    }

    /// Text that makes Clang's next token stand at `location`.
    fn at(&self, location: &Location) -> String {
        self.place.marker(location.line, true) + &indent(location.column)
    }

    /// The user's expression, in parentheses.
    pub fn quote(&self, expression: &Expression) -> String {
        let Expression { text, location } = expression;
        let before = Location { column: location.column.saturating_sub(1), ..location.clone() };
        format!("{}({text}){}", self.at(&before), self.at(location))
    }

    /// The `|` refuses what is not an integer, which the cast alone would convert.
    pub fn integer(&self, expression: &Expression) -> String {
        format!("(long long)({}| 0){}", self.quote(expression), self.at(&expression.location))
    }

    pub fn truth(&self, expression: &Expression) -> String {
        format!("({}? 1 : 0)", self.quote(expression))
    }

    pub fn end(&mut self, site: usize) -> &mut Self {
        self.write(&format!("{END}({site}); "))
    }

    /// Statements that evaluate the plan's expressions and begin its construct.
    pub fn begin(&mut self, site: usize, plan: &Plan) -> &mut Self {
        let is_conditional = matches!(plan.values.first(), Some(Value::Condition { .. }));
        self.begin_guarded(site, plan, &|_| is_conditional.then(|| "__gangway_condition".into()))
    }

    /// `guard` gives the condition, if any, under which the operand at an index moves data.
    pub fn begin_guarded(
        &mut self,
        site: usize,
        plan: &Plan,
        guard: &dyn Fn(usize) -> Option<String>,
    ) -> &mut Self {
        self.write("{ ");
        for (slot, value) in plan.values.iter().enumerate() {
            self.value(site, slot, value);
        }
        for hint in &plan.hints {
            self.write(&format!("(void)sizeof({}); ", self.integer(hint)));
        }
        let construct = &plan.construct;
        for (index, (operand, variable)) in
            construct.operands.iter().zip(&plan.variables).enumerate()
        {
            if let Some(guard) =
                guard(index).filter(|_| matches!(operand.role, Role::Data(_) | Role::Attach))
            {
                self.write(&format!("if ({guard}) "));
            }
            let needs_length = variable.dimensions.is_empty() && construct.kind != Kind::Declare;
            self.operand(&format!("{site}, {index}"), variable, operand.role, needs_length);
        }
        self.write(&format!("}} {}{BEGIN}({site}); ", self.at(&construct.location)))
    }

    /// Statements that have the plan's `private` objects start as their classes say.
    pub fn construct_privates(&mut self, site: usize, plan: &Plan) -> &mut Self {
        let operands = plan.construct.operands.iter().zip(&plan.variables).enumerate();
        for (index, (operand, variable)) in operands {
            if operand.role == Role::Private && self.language == Language::Cxx {
                let object = self.quote(&variable.base);
                self.write(&format!(
                    "{{ typedef decltype(__gangway::maker(__builtin_addressof({object}))) __gangway_maker; \
                     if (__gangway_maker::value) {CONSTRUCTOR}({site}, {index}, __gangway_maker::construct); }} "
                ));
            }
        }
        self
    }

    /// A declaration that begins the construct, and ends it with the scope if it has an end.
    pub fn declare_in_function(&mut self, site: usize, plan: &Plan) -> &mut Self {
        let cleanup = match plan.construct.kind {
            Kind::Declare => String::new(),
            _ => format!(", __cleanup__({END_SCOPE})"),
        };
        self.write(&format!(
            "int __gangway_scope_{site} __attribute__((__unused__{cleanup})) = ({{ "
        ));
        self.begin(site, plan).write(&format!("{site}; }}); "))
    }

    /// A function that begins the construct before `main`, and before C++ constructs its globals.
    pub fn constructor(&mut self, site: usize, plan: &Plan) -> &mut Self {
        self.write("static __attribute__((__constructor__(102))) ");
        self.write(&format!("void __gangway_start_{site}(void) {{ "));
        self.begin(site, plan).write("} ")
    }

    /// Statements that Clang checks, and that evaluate nothing.
    pub fn mention(&mut self, variable: &Variable) -> &mut Self {
        let mut element = self.quote(&variable.base);
        for Dimension { lower, count } in &variable.dimensions {
            element +=
                &format!("[{}]", lower.as_ref().map_or("0".into(), |lower| self.integer(lower)));
            if let Count::Given(count) = count {
                self.write(&format!("(void)sizeof({}); ", self.integer(count)));
            }
        }
        self.write(&format!("(void)sizeof(((void){element}, 0)); "))
    }

    fn value(&mut self, site: usize, slot: usize, value: &Value) {
        let value = match value {
            Value::Integer(expression) => self.integer(expression),
            Value::Constant(number) => number.to_string(),
            Value::Condition { when, unless } => {
                let when = when.as_ref().map_or("1".into(), |when| self.truth(when));
                let unless = unless.as_ref().map_or("0".into(), |unless| self.truth(unless));
                self.write(&format!("const int __gangway_condition = {when} & !{unless}; "));
                "__gangway_condition".to_owned()
            }
        };
        self.write(&format!("{VALUE}({site}, {slot}, {value}); "));
    }

    fn typedef(&mut self, level: usize, expression: &str) -> Type {
        let name = format!("__gangway_t{level}");
        self.write(&format!("typedef __typeof__({expression}) {name}; "));
        Type { name, language: self.language }
    }

    fn type_code(&mut self, of: &Type, role: Role) -> String {
        let rank = if matches!(role, Role::Reduction(_)) { MAX_REDUCTION_RANK } else { MAX_RANK };
        let (declarations, code) = of.code(rank);
        self.write(&declarations);
        code
    }

    pub fn require(&mut self, variable: &Variable, condition: &str, complaint: &str) {
        let message =
            format!("'{}' {complaint}", variable.text).replace('\\', "\\\\").replace('"', "\\\"");
        let at = self.at(&variable.base.location);
        // An enumerator keeps the condition's text out of Clang's message.
        self.write(&format!(
            "{{ enum {{ valid_operand = {condition} }}; _Static_assert({at}valid_operand{at}, \"{message}\"); }} "
        ));
    }

    /// One statement. `ids` is the first two arguments of its markers.
    fn operand(&mut self, ids: &str, variable: &Variable, role: Role, needs_length: bool) {
        // The variable is written several times. If it is wrong, Clang says so for the first of
        // them and skips the rest of the `_Generic`.
        let element = self.quote(&variable.base) + &"[0]".repeat(variable.dimensions.len());
        self.write(&format!("_Generic(__typeof__({element}), default: ({{ "));

        let (object, address) = self.object(variable);
        let mut outer = self.typedef(0, &object);
        let last_word = variable.base.text.rsplit(['.', '>', ':', ' ']).next().unwrap_or("");
        let bytes = match !needs_length && (self.may_lack_length)(last_word) {
            true => outer.size_or_zero(),
            false => format!("{}sizeof({})", self.at(&variable.base.location), outer.name),
        };
        let code = self.type_code(&outer, role);
        self.check_type(variable, role, &outer, &code);
        // Without a cast, C++ refuses the address of a `__restrict` pointer.
        self.write(&format!("{OPERAND}({ids}, (void *)({address}), {bytes}, {code}); "));

        for (level, dimension) in variable.dimensions.iter().enumerate() {
            let element = self.typedef(level + 1, &outer.element());
            let first = (level == 0).then_some(object.as_str());
            let base = match (first, self.language) {
                (None, _) => "0".to_owned(),
                (Some(object), Language::C) => object.to_owned(),
                (Some(object), Language::Cxx) => {
                    let at = self.at(&variable.base.location);
                    format!("{at}(__gangway::First<__is_class({})>){object}", outer.name)
                }
            };
            let lower = dimension.lower.as_ref().map_or("0".into(), |lower| self.integer(lower));
            let (lower, count) = match &dimension.count {
                Count::Given(count) => (lower, self.integer(count)),
                Count::One => (lower, "1".to_owned()),
                Count::ToEnd => {
                    let length = self.length(variable, first, &outer, &element);
                    self.rest_of(level, lower, dimension, &length)
                }
            };
            let code = self.type_code(&element, role);
            let (pointer, name) = (outer.holds_pointer(), &element.name);
            self.write(&format!(
                "{SECTION}({ids}, {base}, {pointer}, {lower}, {count}, sizeof({name}), {code}); "
            ));
            outer = element;
        }
        self.write("})); ");
    }

    /// The variable in a form that can be evaluated again and again, and its address.
    fn object(&mut self, variable: &Variable) -> (String, String) {
        const ONCE: &str = "__gangway_once";
        let text = variable.base.text.as_str();
        let quoted = self.quote(&variable.base);
        let address_of = |object: &str| format!("__builtin_addressof({object})");
        let is_call = text.ends_with(')') && !text.starts_with(['(', '*']);
        match self.language {
            Language::Cxx if text == "this" => (quoted, "0".to_owned()),
            // `v.data()[0:n]`: the pointer has no address, unless the call gives a reference.
            Language::Cxx if is_call && !variable.dimensions.is_empty() => {
                self.write(&format!("auto &&{ONCE} = {quoted}; "));
                let has_address = format!("__is_lvalue_reference(decltype({ONCE}))");
                (ONCE.to_owned(), format!("{has_address} ? {} : 0", address_of(ONCE)))
            }
            Language::C if is_call && !variable.dimensions.is_empty() => {
                self.write(&format!("__auto_type {ONCE} = {quoted}; "));
                (ONCE.to_owned(), "0".to_owned())
            }
            _ if may_have_effects(text) => {
                self.write(&format!("__auto_type {ONCE} = {}; ", address_of(&quoted)));
                (format!("(*{ONCE})"), ONCE.to_owned())
            }
            _ => (quoted.clone(), address_of(&quoted)),
        }
    }

    /// The lower bound and the count of a dimension that runs to the end.
    fn rest_of(
        &mut self,
        level: usize,
        lower: String,
        dimension: &Dimension,
        length: &str,
    ) -> (String, String) {
        let lower = match &dimension.lower {
            Some(given) if may_have_effects(&given.text) => {
                self.write(&format!("long long __gangway_lower{level} = {lower}; "));
                format!("__gangway_lower{level}")
            }
            _ => lower,
        };
        let count = format!("(long long){length} - {lower}");
        (lower, count)
    }

    /// How many elements `outer` has. `object` is known only for the first dimension.
    fn length(
        &mut self,
        variable: &Variable,
        object: Option<&str>,
        outer: &Type,
        element: &Type,
    ) -> String {
        let in_place = format!("(sizeof({}) / sizeof({}))", outer.name, element.name);
        let pointer = outer.holds_pointer();
        let complaint = "needs a length after the colon, because a pointer has none";
        match object.filter(|_| self.language == Language::Cxx) {
            Some(object) => {
                let class = format!("__is_class({})", outer.name);
                self.require(variable, &format!("!{pointer} || {class}"), complaint);
                format!(
                    "({pointer} ? __gangway::length(__builtin_addressof({object})) : {in_place})"
                )
            }
            None => {
                self.require(variable, &format!("!{pointer}"), complaint);
                in_place
            }
        }
    }

    /// The restrictions on a clause that depend on its variable's type.
    fn check_type(&mut self, variable: &Variable, role: Role, of: &Type, code: &str) {
        use gangway_directives::marker::{ARRAY, TypeCode};
        let pointer = format!("({code}) == {}", TypeCode::Pointer as u32);
        let whole = variable.dimensions.is_empty();
        match role {
            Role::Attach => self.require(
                variable,
                &pointer,
                "is not a pointer, so it cannot be attached or detached",
            ),
            Role::DevicePointer => {
                let or_array = format!("{pointer} || ({code}) >= {ARRAY}");
                self.require(variable, &or_array, "is not a pointer, as 'deviceptr' requires");
            }
            Role::Private | Role::FirstPrivate if whole && self.language == Language::Cxx => {
                let owns = format!("decltype(__gangway::owns_elements(({} *)0))::value", of.name);
                let complaint = "keeps its elements on the heap, so its copies would share them: \
                    declare it inside the loop, or use a std::array";
                self.require(variable, &format!("!{owns}"), complaint);
            }
            Role::Reduction(_) if whole => {
                let complaint = "is a pointer: reduce a section of it, such as p[0:n]";
                self.require(variable, &format!("!({pointer})"), complaint);
            }
            _ => {}
        }
    }
}

/// Whether evaluating `text` twice might differ from evaluating it once.
pub fn may_have_effects(text: &str) -> bool {
    let mut after_operand = false;
    Lexer::within_line(text.as_bytes()).any(|(kind, _)| {
        let call = after_operand && kind == TokenKind::Mark(b'(');
        after_operand = matches!(kind, TokenKind::Word | TokenKind::Mark(b')' | b']' | b'>'));
        call || matches!(kind, TokenKind::Operator | TokenKind::Mark(b'=' | b'{'))
    })
}
