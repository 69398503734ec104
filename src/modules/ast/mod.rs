//! `_ast`: a Python class for each kind of node, made from the compiler's schema.

mod convert;

use core::cell::OnceCell;

pub use convert::{from_python, to_python};

use crate::compiler::Flags;
use crate::compiler::ast::Group;
use crate::compiler::ast::reflect::{Attributes, ClassInfo, FieldType, GroupInfo};
use crate::object::prelude::*;

pub static DEF: ModuleDef =
    ModuleDef { name: "_ast", doc: "The classes of syntax trees.", functions: &[], types: &[], init };

const POSITION: [&str; 4] = ["lineno", "col_offset", "end_lineno", "end_col_offset"];

struct NodeClass {
    class: Ref<Type>,
    fields: Vec<&'static Str>,
    /// The one instance that parsing uses, for operators and contexts.
    shared: Option<Value>,
}

struct Classes {
    root: Ref<Type>,
    abstracts: Vec<Ref<Type>>,
    /// By group, then by class.
    nodes: Vec<Vec<NodeClass>>,
    position: [&'static Str; 4],
}

static CLASSES: Global<OnceCell<Classes>> = Global::new(OnceCell::new());

pub fn is_node(value: &Value) -> bool {
    CLASSES.get().is_some_and(|classes| value.is_a(&classes.root))
}

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    let classes = classes(vm)?;
    for class in
        classes.abstracts.iter().chain(classes.nodes.iter().flatten().map(|node| &node.class)).chain([&classes.root])
    {
        module.dict().set_str(vm, &class.name(), class.to_value())?;
    }
    let flags = [
        ("PyCF_ONLY_AST", Flags::ONLY_AST),
        ("PyCF_TYPE_COMMENTS", Flags::TYPE_COMMENTS),
        ("PyCF_ALLOW_TOP_LEVEL_AWAIT", Flags::ALLOW_TOP_LEVEL_AWAIT),
    ];
    flags.iter().try_for_each(|(name, flag)| module.add(vm, name, flag.bits()))
}

fn type_text(kind: FieldType) -> String {
    match kind {
        FieldType::Identifier => "identifier".into(),
        FieldType::String => "string".into(),
        FieldType::Int => "int".into(),
        FieldType::Constant => "constant".into(),
        FieldType::Node(group) => group.info().name.into(),
        FieldType::Optional(&inner) => type_text(inner) + "?",
        FieldType::List(&(FieldType::Optional(&inner) | inner)) => type_text(inner) + "*",
    }
}

/// A class's line of the grammar, which is its docstring.
fn declaration(class: &ClassInfo) -> String {
    let fields: Vec<String> =
        class.fields.iter().map(|field| format!("{} {}", type_text(field.kind), field.name())).collect();
    if fields.is_empty() { class.name.into() } else { format!("{}({})", class.name, fields.join(", ")) }
}

fn is_choice(group: &GroupInfo) -> bool {
    group.classes.iter().all(|class| class.fields.is_empty())
}

/// `group` is given for the class that declares the group's attributes.
fn make_class(vm: &Vm, base: &Type, class: &ClassInfo, doc: &str, group: Option<Attributes>) -> PyResult<Ref<Type>> {
    let namespace = Dict::new(vm)?;
    let set = |name: &str, value: Value| namespace.set_str(vm, Str::intern_static(name), value);
    let names = |names: &[&str]| {
        Tuple::from_fn(vm, names.len(), |index| Ok(Str::intern_static(names[index]).into())).into_py(vm)
    };
    let fields = names(&class.fields.iter().map(|field| field.name()).collect::<Vec<_>>())?;
    set("_fields", fields.clone())?;
    set("__match_args__", fields)?;
    set("__module__", name!("ast").into())?;
    set("__doc__", doc.into_py(vm)?)?;
    class
        .fields
        .iter()
        .filter(|field| matches!(field.kind, FieldType::Optional(_)))
        .try_for_each(|field| set(field.name(), Value::NONE))?;
    if let Some(attributes) = group {
        set("_attributes", names(if attributes == Attributes::None { &[] } else { &POSITION })?)?;
        POSITION[2..]
            .iter()
            .filter(|_| attributes == Attributes::OptionalEnd)
            .try_for_each(|name| set(name, Value::NONE))?;
    }
    let class = vm.call(&TYPE.as_value(), &[class.name.into_py(vm)?, (base,).into_py(vm)?, namespace.into()])?;
    class.into_ref::<Type>().map_err(|_| error!(vm, SystemError, "type() made no class"))
}

fn classes(vm: &Vm) -> PyResult<&'static Classes> {
    if let Some(classes) = CLASSES.get() {
        return Ok(classes);
    }
    let namespace = AST.namespace(vm)?;
    ["_fields", "__match_args__", "_attributes"]
        .iter()
        .try_for_each(|name| namespace.set_str(vm, Str::intern_static(name), Tuple::empty().into()))?;
    AST.modified();
    let mut classes = Classes {
        root: AST.to_ref(),
        abstracts: Vec::new(),
        nodes: Vec::new(),
        position: POSITION.map(Str::intern_static),
    };
    for group in Group::ALL.iter().map(|group| group.info()) {
        let (mut base, is_product) = (classes.root.clone(), group.classes[0].name == group.name);
        if !is_product {
            let separator = if is_choice(group) { " | ".into() } else { format!("\n{:1$} | ", "", group.name.len()) };
            let doc = format!(
                "{} = {}",
                group.name,
                group.classes.iter().map(declaration).collect::<Vec<_>>().join(&separator)
            );
            base = make_class(vm, &base, &ClassInfo { name: group.name, fields: &[] }, &doc, Some(group.attributes))?;
            classes.abstracts.push(base.clone());
        }
        let node = |info: &ClassInfo| {
            let class = make_class(vm, &base, info, &declaration(info), is_product.then_some(group.attributes))?;
            let shared = is_choice(group).then(|| vm.call(&class.as_value(), &[])).transpose()?;
            Ok(NodeClass {
                class,
                shared,
                fields: info.fields.iter().map(|field| Str::intern_static(field.name())).collect(),
            })
        };
        classes.nodes.push(group.classes.iter().map(node).collect::<PyResult<_>>()?);
    }
    Ok(CLASSES.get_or_init(|| classes))
}

payload! {
    /// A node keeps its fields in its `__dict__`.
    struct Node(NodeData) of AST {}
}

native_type! {
    /// The base of all the nodes of a syntax tree.
    static AST: Node = "ast.AST" { flags: BASE | DICT, members: [Node::METHODS], }
}

methods! { impl Node as METHODS:
    /// Create a node with no fields set.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Node>> {
        Node::alloc_as(vm, cls, NodeData {})
    }

    /// Set the fields, by position or by name.
    #[signature = "($self, /, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        let fields = vm.get_optional_attribute(&self.class().as_value(), name!("_fields"))?.map_or(Ok(Tuple::empty()), |fields| vm.to_tuple(&fields))?;
        let Some(given) = fields.items().get(..args.positional().len()) else {
            let plural = if fields.len() == 1 { "" } else { "s" };
            return raise!(vm, TypeError, "{} constructor takes at most {} positional argument{plural}", self.class().name(), fields.len());
        };
        given.iter().zip(args.values).try_for_each(|(name, value)| vm.set_attribute(&self.as_value(), vm.attribute_name(name)?, value))?;
        for (name, value) in args.keywords() {
            if given.iter().filter_map(Value::downcast::<Str>).any(|field| field.equals(name)) {
                return raise!(vm, TypeError, "{} got multiple values for argument '{name}'", self.class().display_name());
            }
            vm.set_attribute(&self.as_value(), name, value)?;
        }
        Ok(())
    }

    /// Say how to pickle the node.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (self.class(), Tuple::empty(), self.__dict__(vm)).into_py(vm)
    }

    #[getter]
    fn __dict__(&self, vm: &Vm) -> PyResult<Option<Ref<Dict>>> {
        self.header().dict(vm)
    }
}
