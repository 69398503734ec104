//! `_elementtree`: elements, and building a tree of them from a parser's events.

use super::element::{ELEMENT, Element, gather_attributes};
use super::tree_parser::{TREE_PARSER, parse_error_class};
use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_elementtree",
    doc: "The elements, the tree builder and the parser of xml.etree.ElementTree.",
    functions: &[FUNCTIONS],
    types: &[&ELEMENT, &BUILDER, &TREE_PARSER],
    init: |vm, module| module.add(vm, "ParseError", parse_error_class(vm)),
};

/// What makes comments and processing instructions, unless a builder has its own.
static FACTORIES: Global<[Field<Option<Value>>; 2]> = Global::new([Field::none(), Field::none()]);

payload! {
    pub struct Builder(BuilderData) of BUILDER {
        root: Field<Value>,
        open: Ref<List>,
        /// The element that was last started or ended. Text is its tail if it has ended.
        last: Field<Option<Value>>,
        has_ended: Cell<bool>,
        text: Ref<List>,
        element_factory: Field<Option<Value>>,
        factories: [Field<Option<Value>>; 2],
        inserts: Cell<[bool; 2]>,
    }
}

native_type! {
    /// Builds a tree of elements from calls to start(), data() and end().
    pub static BUILDER: Builder = "xml.etree.ElementTree.TreeBuilder" { flags: BASE, members: [Builder::METHODS], }
}

impl Builder {
    /// Gives the text that has come to the last element.
    fn flush(&self, vm: &Vm) -> PyResult<()> {
        let Some(last) = self.last.get().filter(|_| !self.text.is_empty()) else { return Ok(()) };
        let text = match self.text.len() {
            1 => self.text.pop().into(),
            _ => {
                vm.call_method(&Str::empty().as_value(), name!("join"), &[self.text.replace(Vec::new()).into_py(vm)?])?
            }
        };
        match (last.exact::<Element>(), self.has_ended.get()) {
            (Some(element), false) => element.text.set(text),
            (Some(element), true) => element.tail.set(text),
            (None, has_ended) => {
                vm.set_attribute(&last, if has_ended { name!("tail") } else { name!("text") }, &text)?
            }
        }
        Ok(())
    }

    /// Adds a node to the innermost open element, and says whether there is one.
    fn attach(&self, vm: &Vm, node: &Value, has_ended: bool) -> PyResult<bool> {
        self.last.set(Some(node.clone()));
        self.has_ended.set(has_ended);
        let Some(parent) = self.open.get(self.open.len().wrapping_sub(1)) else { return Ok(false) };
        match parent.exact::<Element>() {
            Some(parent) => parent.adopt(vm, node.clone())?,
            None => drop(vm.call_method(&parent, name!("append"), core::slice::from_ref(node))?),
        }
        Ok(true)
    }

    /// Handles a comment (0) or a processing instruction (1).
    fn aside(&self, vm: &Vm, kind: usize, parts: &[Value]) -> PyResult {
        let Some(factory) = self.factories[kind].get() else {
            return if let [text] = parts { Ok(text.clone()) } else { Tuple::new(vm, parts).into_py(vm) };
        };
        let node = vm.call(&factory, parts)?;
        if self.inserts.get()[kind] {
            self.flush(vm)?;
            self.attach(vm, &node, true)?;
        }
        Ok(node)
    }
}

methods! { impl Builder as METHODS:
    /// Create a builder with nothing in it.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Builder>> {
        let data = BuilderData {
            root: Value::NONE.into(),
            open: List::new(vm, Vec::new())?,
            last: Field::none(),
            has_ended: Cell::new(false),
            text: List::new(vm, Vec::new())?,
            element_factory: Field::none(),
            factories: [Field::none(), Field::none()],
            inserts: Cell::default(),
        };
        Builder::alloc_as(vm, cls, data)
    }

    /// Say what makes each kind of node, and whether comments and instructions go into the tree.
    #[signature = "($self, /, element_factory=None, *, comment_factory=None, pi_factory=None, insert_comments=False, insert_pis=False)"]
    fn __init__(
        &self, _vm: &Vm, elements: Option<Value>, comments: Option<Value>, instructions: Option<Value>,
        inserts_comments: Option<bool>, inserts_instructions: Option<bool>,
    ) {
        self.element_factory.set(elements);
        for (kind, factory) in [comments, instructions].into_iter().enumerate() {
            self.factories[kind].set(factory.or_else(|| FACTORIES[kind].get()));
        }
        self.inserts.set([inserts_comments == Some(true), inserts_instructions == Some(true)]);
    }

    /// Open an element, and return it.
    #[signature = "($self, tag, attrs, /)"]
    fn start(&self, vm: &Vm, tag: Value, attributes: &Dict) -> PyResult {
        self.flush(vm)?;
        let element = match self.element_factory.get() {
            Some(factory) => vm.call2(&factory, &tag, &attributes.as_value())?,
            None => Element::new(vm, &ELEMENT, tag, (!attributes.is_empty()).then(|| attributes.to_ref()))?.into(),
        };
        if !self.attach(vm, &element, false)? && self.root.get().is_none() {
            self.root.set(element.clone());
        }
        self.open.push(vm, element.clone()).map(|()| element)
    }

    /// Add text.
    #[signature = "($self, data, /)"]
    fn data(&self, vm: &Vm, text: Value) -> PyResult<()> {
        if self.last.is_set() { self.text.push(vm, text) } else { Ok(()) }
    }

    /// Close the innermost element, and return it.
    #[signature = "($self, tag, /)"]
    fn end(&self, vm: &Vm, _tag: &Value) -> PyResult {
        self.flush(vm)?;
        let element = self.open.pop().ok_or_else(|| error!(vm, IndexError, "pop from empty stack"))?;
        self.last.set(Some(element.clone()));
        self.has_ended.set(true);
        Ok(element)
    }

    /// Make a comment, and return it.
    #[signature = "($self, comment, /)"]
    fn comment(&self, vm: &Vm, text: Value) -> PyResult {
        self.aside(vm, 0, &[text])
    }

    /// Make a processing instruction, and return it.
    #[signature = "($self, target, text=None, /)"]
    fn pi(&self, vm: &Vm, target: Value, text: Option<Value>) -> PyResult {
        self.aside(vm, 1, &[target, text.into()])
    }

    /// Return the root element.
    #[signature = "($self, /)"]
    fn close(&self, _vm: &Vm) -> Value {
        self.root.get()
    }
}

functions! { FUNCTIONS:
    /// Add a new element at the end of a parent, and return it.
    #[signature = "(parent, tag, attrib={}, /, **extra)"]
    fn SubElement(vm: &Vm, parent: &Element, tag: Value, attributes: Option<&Dict>, extra: Args) -> PyResult<Ref<Element>> {
        let element = Element::new(vm, &ELEMENT, tag, gather_attributes(vm, attributes, extra)?)?;
        parent.adopt(vm, element.to_value()).map(|()| element)
    }

    /// Say what makes comments and processing instructions, and return what did.
    #[signature = "(comment_factory, pi_factory, /)"]
    fn _set_factories(_vm: &Vm, comments: &Value, instructions: &Value) -> (Option<Value>, Option<Value>) {
        (FACTORIES[0].replace(comments.non_none().cloned()), FACTORIES[1].replace(instructions.non_none().cloned()))
    }
}
