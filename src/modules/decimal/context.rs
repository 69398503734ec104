//! `Context`, and the current one.

use super::class::{DECIMAL, Decimal, Operand, convert};
use super::number::{Number, Rounding};
use super::rules::{Conditions, Limits, MAX_PREC, Rules};
use super::signals::SignalDict;
use super::whole::check_memory;
use crate::modules::contextvars::Variable;
use crate::object::prelude::*;
use alloc::rc::Rc;

pub const ROUNDINGS: [(&str, Rounding); 8] = [
    ("ROUND_UP", Rounding::Up),
    ("ROUND_DOWN", Rounding::Down),
    ("ROUND_CEILING", Rounding::Ceiling),
    ("ROUND_FLOOR", Rounding::Floor),
    ("ROUND_HALF_UP", Rounding::HalfUp),
    ("ROUND_HALF_DOWN", Rounding::HalfDown),
    ("ROUND_HALF_EVEN", Rounding::HalfEven),
    ("ROUND_05UP", Rounding::ZeroFiveUp),
];
pub const TEMPLATES: [&str; 3] = ["DefaultContext", "BasicContext", "ExtendedContext"];
const SETTINGS: [&str; 8] = ["prec", "rounding", "Emin", "Emax", "capitals", "clamp", "flags", "traps"];

payload! {
    pub struct Context(ContextData) of CONTEXT {
        limits: Plain<Cell<Limits>>,
        flags: Plain<Rc<Cell<Conditions>>>,
        traps: Plain<Rc<Cell<Conditions>>>,
        /// The mappings that show those two.
        views: [Field<Option<Ref<SignalDict>>>; 2],
    }
}

payload! { struct Manager(ManagerData) of MANAGER { inner: Ref<Context>, outer: Ref<Context> } }

native_type! {
    /// The precision, rounding and range of decimal arithmetic, with the signals that it has met and that it traps.
    pub static CONTEXT: Context = "decimal.Context" {
        flags: BASE,
        members: [Context::METHODS, Context::OPERATIONS],
        slots: { repr: Context::repr, setattr: Context::set_attribute },
    }
    /// Makes a context current during a with statement.
    static MANAGER: Manager = "decimal.ContextManager" { members: [Manager::METHODS], }
}

impl FromValue<'_> for Rounding {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Rounding> {
        rounding_named(vm, value)
    }
}

fn rounding_named(vm: &Vm, name: &Value) -> PyResult<Rounding> {
    let found = name.downcast::<Str>().and_then(|name| ROUNDINGS.iter().find(|known| *name == *known.0));
    found.map(|known| known.1).ok_or_else(|| {
        error!(
            vm,
            TypeError,
            "valid values for rounding are:\n  [ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n   \
            ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP]"
        )
    })
}

/// A parameter for a context, which is the current one unless given.
pub struct Chosen(pub Ref<Context>);

impl<'a> FromArg<'a> for Chosen {
    fn from_arg(vm: &Vm, value: Option<&'a Value>, _: Args<'a>, _: Argument) -> PyResult<Chosen> {
        let Some(value) = value.and_then(Value::non_none) else { return getcontext(vm).map(Chosen) };
        let context =
            value.downcast::<Context>().ok_or_else(|| error!(vm, TypeError, "optional argument must be a context"));
        Ok(Chosen(context?.to_ref()))
    }
}

fn variable(vm: &Vm) -> PyResult<&'static Variable> {
    static CURRENT: Lazy<Variable> = Lazy::new();
    CURRENT.get_or_try(|| Variable::named(vm, name!("current_context")))
}

impl Context {
    fn with(vm: &Vm, class: &Type, limits: Limits, flags: Conditions, traps: Conditions) -> PyResult<Ref<Context>> {
        let [flags, traps] = [flags, traps].map(|set| Plain(Rc::new(Cell::new(set))));
        Context::alloc_as(
            vm,
            class,
            ContextData { limits: Plain(Cell::new(limits)), flags, traps, views: [Field::none(), Field::none()] },
        )
    }

    /// One of `TEMPLATES`.
    pub fn template(vm: &Vm, index: usize) -> PyResult<&'static Context> {
        static MADE: [Lazy<Context>; 3] = [const { Lazy::new() }; 3];
        let (errors, short) = (
            Conditions::ANY_INVALID | Conditions::DIVISION_BY_ZERO | Conditions::OVERFLOW,
            Limits { precision: 9, ..Limits::DEFAULT },
        );
        let (limits, traps) = match index {
            0 => (Limits::DEFAULT, errors),
            1 => (Limits { rounding: Rounding::HalfUp, ..short }, errors | Conditions::UNDERFLOW | Conditions::CLAMPED),
            _ => (short, Conditions::empty()),
        };
        MADE[index].get_or_try(|| Context::with(vm, &CONTEXT, limits, Conditions::empty(), traps))
    }

    #[inline]
    pub fn limits(&self) -> Limits {
        self.limits.get()
    }

    /// Records conditions, and raises those that are trapped.
    #[inline]
    pub fn report(&self, vm: &Vm, conditions: Conditions) -> PyResult<()> {
        check_memory(vm)?;
        self.record(conditions);
        let trapped = conditions & self.traps.get();
        if trapped.is_empty() { Ok(()) } else { trapped.trap(vm) }
    }

    #[inline]
    pub fn record(&self, conditions: Conditions) {
        self.flags.update(|flags| flags | conditions);
    }

    /// Does an operation, and reports what it met.
    #[inline]
    pub fn run<T: IntoPy>(&self, vm: &Vm, operation: impl FnOnce(&Rules) -> T) -> PyResult {
        self.run_rounding(vm, None, operation)
    }

    #[inline]
    pub fn run_rounding<T: IntoPy>(
        &self,
        vm: &Vm,
        rounding: Option<Rounding>,
        operation: impl FnOnce(&Rules) -> T,
    ) -> PyResult {
        let mut rules = Rules::new(self.limits());
        rules.limits.rounding = rounding.unwrap_or(rules.rounding);
        let result = operation(&rules);
        self.report(vm, rules.met.get())?;
        result.into_py(vm)
    }

    fn view(&self, vm: &Vm, index: usize, set: &Rc<Cell<Conditions>>) -> PyResult<Ref<SignalDict>> {
        let kept = &self.views[index];
        kept.get().map_or_else(|| SignalDict::view(vm, set).inspect(|view| kept.set(Some(view.clone()))), Ok)
    }

    /// Changes one of `SETTINGS`.
    fn configure(&self, vm: &Vm, name: &str, value: &Value) -> PyResult<()> {
        let within = |low: i64, high: i64, rule: &str| match value.int_view().map(|n| n.to_i64()) {
            None => raise!(vm, TypeError, "an integer is required"),
            Some(None) => raise!(vm, OverflowError, "Python int too large to convert to C ssize_t"),
            Some(Some(n)) if (low..=high).contains(&n) => Ok(n),
            _ => raise!(vm, ValueError, "valid {rule}"),
        };
        let mut limits = self.limits();
        match name {
            "prec" => limits.precision = within(1, MAX_PREC, "range for prec is [1, MAX_PREC]")?,
            "Emin" => limits.emin = within(-MAX_PREC, 0, "range for Emin is [MIN_EMIN, 0]")?,
            "Emax" => limits.emax = within(0, MAX_PREC, "range for Emax is [0, MAX_EMAX]")?,
            "capitals" => limits.capitals = within(0, 1, "values for capitals are 0 or 1")? == 1,
            "clamp" => limits.clamp = within(0, 1, "values for clamp are 0 or 1")? == 1,
            "rounding" => limits.rounding = rounding_named(vm, value)?,
            "flags" => self.flags.set(Conditions::of_collection(vm, value)?),
            _ => self.traps.set(Conditions::of_collection(vm, value)?),
        }
        self.limits.set(limits);
        Ok(())
    }

    fn set_attribute(&self, vm: &Vm, name: &Str, value: Option<&Value>) -> PyResult<()> {
        let value = value.ok_or_else(|| error!(vm, AttributeError, "context attributes cannot be deleted"))?;
        match name.as_str().filter(|name| SETTINGS.contains(name)) {
            Some("flags" | "traps") if value.is_a(&LIST) => Conditions::of_mapping(vm, value).map(drop),
            Some(name) => self.configure(vm, name, value),
            None => crate::object::attribute::generic_set(&self.as_value(), vm, name, Some(value)),
        }
    }

    fn repr(&self, vm: &Vm) -> String {
        let Limits { precision, emin, emax, .. } = self.limits();
        let (rounding, capitals, clamp) = (self.rounding(vm), self.capitals(vm), self.clamp(vm));
        let (flags, traps) = (self.flags.get().names(), self.traps.get().names());
        format!(
            "Context(prec={precision}, rounding={rounding}, Emin={emin}, Emax={emax}, capitals={capitals}, \
            clamp={clamp}, flags=[{flags}], traps=[{traps}])"
        )
    }
}

methods! { impl Context as METHODS:
    /// Create a context with the settings of DefaultContext.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Context>> {
        let template = Context::template(vm, 0)?;
        Context::with(vm, cls, template.limits(), Conditions::empty(), template.traps.get())
    }

    /// Change the settings that are given.
    #[signature = "($self, /, prec=None, rounding=None, Emin=None, Emax=None, capitals=None, clamp=None, flags=None, traps=None)"]
    fn __init__(
        &self, vm: &Vm, prec: Option<&Value>, rounding: Option<&Value>, emin: Option<&Value>, emax: Option<&Value>,
        capitals: Option<&Value>, clamp: Option<&Value>, flags: Option<&Value>, traps: Option<&Value>,
    ) -> PyResult<()> {
        let mut settings = SETTINGS.into_iter().zip([prec, rounding, emin, emax, capitals, clamp, flags, traps]);
        settings.try_for_each(|(name, value)| value.map_or(Ok(()), |value| self.configure(vm, name, value)))
    }

    /// Return a context with the same settings and flags.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult<Ref<Context>> {
        Context::with(vm, &CONTEXT, self.limits(), self.flags.get(), self.traps.get())
    }

    /// Return a context with the same settings and flags.
    #[signature = "($self, /)"]
    fn __copy__(&self, vm: &Vm) -> PyResult<Ref<Context>> {
        self.copy(vm)
    }

    /// Return how to rebuild the context.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let settings = [
            self.prec(vm).into(), self.rounding(vm).into(), self.Emin(vm).into(), self.Emax(vm).into(),
            self.capitals(vm).into(), self.clamp(vm).into(),
            self.flags.get().signals(vm).into_py(vm)?, self.traps.get().signals(vm).into_py(vm)?,
        ];
        (self.class(), Tuple::from_array(vm, settings)).into_py(vm)
    }

    /// Forget the signals that have been met.
    #[signature = "($self, /)"]
    fn clear_flags(&self, _vm: &Vm) {
        self.flags.take();
    }

    /// Trap no signal.
    #[signature = "($self, /)"]
    fn clear_traps(&self, _vm: &Vm) {
        self.traps.take();
    }

    /// Return the lowest exponent that a subnormal result can have.
    #[signature = "($self, /)"]
    fn Etiny(&self, _vm: &Vm) -> i64 {
        self.limits().etiny()
    }

    /// Return the highest exponent that a result with every digit can have.
    #[signature = "($self, /)"]
    fn Etop(&self, _vm: &Vm) -> i64 {
        self.limits().etop()
    }

    /// Return a Decimal that is rounded to this context.
    #[signature = "($self, num='0', /)"]
    fn create_decimal(&self, vm: &Vm, source: Option<&Value>) -> PyResult {
        let number = source.map_or(Ok(Some(0.into())), |source| convert(vm, source, self, false))?;
        self.run(vm, |rules| match number {
            Some(x) if !x.is_nan() || x.coefficient.is_zero() || x.coefficient.digits() <= rules.precision - i64::from(rules.clamp) => rules.fit(x),
            _ => rules.fail(Conditions::SYNTAX),
        })
    }

    /// Return a float as a Decimal that is rounded to this context.
    #[signature = "($self, f, /)"]
    fn create_decimal_from_float(&self, vm: &Vm, source: &Value) -> PyResult {
        Number::of_real(vm, source).and_then(|number| self.run(vm, |rules| rules.fit(number)))
    }

    /// Return the number rounded to this context.
    #[signature = "($self, x, /)"]
    fn _apply(&self, vm: &Vm, x: Operand) -> PyResult {
        self.run(vm, |rules| rules.fit(x.0))
    }

    /// Return a raised to the power b, modulo a third number if it is given.
    #[signature = "($self, /, a, b, modulo=None)"]
    fn power(&self, vm: &Vm, a: Operand, b: Operand, modulus: Option<Operand>) -> PyResult {
        self.run(vm, |rules| modulus.map_or_else(|| rules.power(&a.0, &b.0), |modulus| rules.modular_power(&a.0, &b.0, &modulus.0)))
    }

    /// Return x * y + z, rounded once.
    #[signature = "($self, x, y, z, /)"]
    fn fma(&self, vm: &Vm, x: Operand, y: Operand, z: Operand) -> PyResult {
        self.run(vm, |rules| rules.fma(&x.0, &y.0, &z.0))
    }

    /// Return the Decimal itself, since all are canonical.
    #[signature = "($self, x, /)"]
    fn canonical(&self, vm: &Vm, x: &Value) -> PyResult {
        if x.is_a(&DECIMAL) { Ok(x.clone()) } else { raise!(vm, TypeError, "argument must be a Decimal") }
    }

    /// Return True for any Decimal.
    #[signature = "($self, x, /)"]
    fn is_canonical(&self, vm: &Vm, x: &Value) -> PyResult<bool> {
        self.canonical(vm, x).map(|_| true)
    }

    /// Return 10.
    #[signature = "($self, /)"]
    fn radix(&self, vm: &Vm) -> PyResult {
        Decimal::new(vm, &DECIMAL, 10.into())
    }

    #[getter]
    fn prec(&self, _vm: &Vm) -> i64 {
        self.limits().precision
    }

    #[getter]
    fn rounding(&self, _vm: &Vm) -> &'static Str {
        Str::intern_static(ROUNDINGS[self.limits().rounding as usize].0)
    }

    #[getter]
    fn Emin(&self, _vm: &Vm) -> i64 {
        self.limits().emin
    }

    #[getter]
    fn Emax(&self, _vm: &Vm) -> i64 {
        self.limits().emax
    }

    #[getter]
    fn capitals(&self, _vm: &Vm) -> i64 {
        self.limits().capitals.into()
    }

    #[getter]
    fn clamp(&self, _vm: &Vm) -> i64 {
        self.limits().clamp.into()
    }

    #[getter]
    fn py_flags(&self, vm: &Vm) -> PyResult<Ref<SignalDict>> {
        self.view(vm, 0, &self.flags)
    }

    #[getter]
    fn py_traps(&self, vm: &Vm) -> PyResult<Ref<SignalDict>> {
        self.view(vm, 1, &self.traps)
    }
}

methods! { impl Manager as METHODS:
    /// Make the context current, and return it.
    #[signature = "($self, /)"]
    fn __enter__(&self, vm: &Vm) -> PyResult<&Context> {
        setcontext(vm, &self.inner.as_value()).map(|()| &*self.inner)
    }

    /// Go back to the context that was current.
    #[signature = "($self, /, *args)"]
    fn __exit__(&self, vm: &Vm, _args: &[Value]) -> PyResult<()> {
        setcontext(vm, &self.outer.as_value())
    }
}

functions! { pub FUNCTIONS:
    /// Return the current context.
    #[signature = "($module, /)"]
    pub fn getcontext(vm: &Vm) -> PyResult<Ref<Context>> {
        if let Some(Ok(context)) = variable(vm)?.current(vm)?.map(Value::into_ref::<Context>) {
            return Ok(context);
        }
        let context = Context::__new__(&CONTEXT, vm, Args::NONE)?;
        setcontext(vm, &context.as_value()).map(|()| context)
    }

    /// Make a context the current one.
    #[signature = "($module, context, /)"]
    fn setcontext(vm: &Vm, context: &Value) -> PyResult<()> {
        let mut context = context.clone().into_ref::<Context>().map_err(|_| error!(vm, TypeError, "argument must be a context"))?;
        if (0..TEMPLATES.len()).any(|index| Context::template(vm, index).is_ok_and(|template| template.is(&context))) {
            context = context.copy(vm)?;
            context.clear_flags(vm);
        }
        variable(vm)?.set(vm, &context.as_value()).map(drop)
    }

    /// Return a context manager that makes a copy of a context current, with any settings changed.
    #[signature = "($module, /, ctx=None, **kwargs)"]
    fn localcontext(vm: &Vm, context: Chosen, args: Args) -> PyResult<Ref<Manager>> {
        let inner = context.0.copy(vm)?;
        for (name, value) in args.keywords().filter(|(name, _)| **name != *"ctx") {
            let known = name.as_str().filter(|name| SETTINGS.contains(name));
            let known = known.ok_or_else(|| error!(vm, TypeError, "'{name}' is an invalid keyword argument for this function"))?;
            value.non_none().map_or(Ok(()), |value| inner.configure(vm, known, value))?;
        }
        Manager::alloc(vm, ManagerData { inner, outer: getcontext(vm)? })
    }
}
