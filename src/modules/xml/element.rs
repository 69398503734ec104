//! `Element`, and the iterator that walks a tree of them.

use crate::object::prelude::*;
use crate::types::slice::{Subscript, wrap_index};

payload! {
    pub struct Element(ElementData) of ELEMENT {
        tag: Field<Value>,
        pub text: Field<Value>,
        pub tail: Field<Value>,
        /// These two are made when they are first needed.
        attributes: Field<Option<Ref<Dict>>>,
        children: Field<Option<Ref<List>>>,
    }
}

payload! {
    struct Walk(WalkData) of WALK {
        root: Field<Option<Ref<Element>>>,
        /// The elements that have been entered, each with the index of its next child.
        path: RefCell<Vec<(Ref<Element>, usize)>>,
        tag: Value,
        gives_text: bool,
    }
}

native_type! {
    /// An XML element: a tag, attributes, text, and a sequence of other elements.
    pub static ELEMENT: Element = "xml.etree.ElementTree.Element" {
        flags: BASE | WEAKREF,
        members: [Element::METHODS, Element::FIELDS],
        slots: {
            len: |this: &Element, _| this.child_count(),
            getitem: Element::item,
            setitem: Element::store,
            bool: Element::truth,
            repr: Element::repr,
        },
    }
    static WALK: Walk = "_elementtree._element_iterator" { slots: { iter: crate::object::slots::self_iter, next: Walk::next }, }
}

impl Walk {
    fn start(vm: &Vm, root: &Element, tag: Value, gives_text: bool) -> PyResult<Ref<Walk>> {
        Walk::alloc(vm, WalkData { root: Some(root.to_ref()).into(), path: RefCell::default(), tag, gives_text })
    }

    /// The next element that is entered, or left.
    fn advance(&self, vm: &Vm) -> PyResult<Option<(Ref<Element>, bool)>> {
        let mut path = self.path.borrow_mut();
        let child = path.last_mut().and_then(|(parent, index)| parent.child(core::mem::replace(index, *index + 1)));
        match child.or_else(|| self.root.take()) {
            Some(element) => path.try_push(vm, (element.clone(), 0)).map(|()| Some((element, true))),
            None => Ok(path.pop().filter(|_| !path.is_empty()).map(|(element, _)| (element, false))),
        }
    }

    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        while let Some((element, is_entered)) = self.advance(vm)? {
            let tag = element.tag.get();
            if self.gives_text {
                let text = if is_entered { element.text.get() } else { element.tail.get() };
                // The text of a comment or an instruction is not part of the document's.
                if (!is_entered || tag.is_none() || tag.is_a(&STR)) && vm.is_true(&text)? {
                    return Ok(Some(text));
                }
            } else if is_entered && (self.tag.is_none() || vm.equals(&tag, &self.tag)?) {
                return Ok(Some(element.into()));
            }
        }
        Ok(None)
    }
}

fn check_element(vm: &Vm, value: &Value) -> PyResult<()> {
    if value.is_a(&ELEMENT) {
        Ok(())
    } else {
        raise!(vm, TypeError, "expected an Element, not \"{}\"", value.type_name())
    }
}

fn collect_elements(vm: &Vm, iterable: &Value) -> PyResult<Vec<Value>> {
    vm.collect(iterable).and_then(|items| items.iter().try_for_each(|item| check_element(vm, item)).map(|()| items))
}

/// Whether a path is only a tag.
fn is_tag(path: &Value, namespaces: Option<&Value>) -> bool {
    let Some(text) = path.downcast::<Str>().map(Str::as_bytes).filter(|_| namespaces.is_none()) else { return false };
    let local = if text.starts_with(b"{") { text.rsplit(|&byte| byte == b'}').next().unwrap_or(text) } else { text };
    !text.starts_with(b"{}") && !text.starts_with(b"{*}") && !local.iter().any(|byte| b"/*[@.".contains(byte))
}

/// The attributes of a new element: a copy of a dict, and keyword arguments.
pub fn gather_attributes(vm: &Vm, given: Option<&Dict>, args: Args) -> PyResult<Option<Ref<Dict>>> {
    let mut attributes = given.map(|given| given.copy(vm)).transpose()?;
    if given.is_none()
        && let Some((_, named)) = args.keywords().find(|(name, _)| **name == *"attrib")
    {
        let named = named
            .downcast::<Dict>()
            .ok_or_else(|| error!(vm, TypeError, "attrib must be dict, not {}", named.type_name()));
        attributes = Some(named?.copy(vm)?);
    }
    for (name, value) in args.keywords().filter(|(name, _)| given.is_some() || **name != *"attrib") {
        let dict = attributes.map_or_else(|| Dict::new(vm), Ok)?;
        dict.set_str(vm, name, value.clone())?;
        attributes = Some(dict);
    }
    Ok(attributes)
}

impl Element {
    pub fn new(vm: &Vm, class: &Type, tag: Value, attributes: Option<Ref<Dict>>) -> PyResult<Ref<Element>> {
        let (text, tail, attributes) =
            (Value::NONE.into(), Value::NONE.into(), attributes.filter(|dict| !dict.is_empty()).into());
        Element::alloc_as(vm, class, ElementData { tag: tag.into(), text, tail, attributes, children: Field::none() })
    }

    fn child_count(&self) -> usize {
        self.children.get().map_or(0, |children| children.len())
    }

    fn child(&self, index: usize) -> Option<Ref<Element>> {
        self.children.get()?.get(index)?.into_ref::<Element>().ok()
    }

    fn child_list(&self, vm: &Vm) -> PyResult<Ref<List>> {
        self.children
            .get()
            .map_or_else(|| List::new(vm, Vec::new()).inspect(|list| self.children.set(Some(list.clone()))), Ok)
    }

    fn child_vec(&self, vm: &Vm) -> PyResult<Vec<Value>> {
        self.children.get().map_or(Ok(Vec::new()), |children| children.to_vec(vm))
    }

    fn subscript(vm: &Vm, key: &Value) -> PyResult<Subscript> {
        Subscript::parse(vm, key)?.ok_or_else(|| error!(vm, TypeError, "element indices must be integers"))
    }

    fn item(&self, vm: &Vm, key: &Value) -> PyResult {
        match Element::subscript(vm, key)? {
            Subscript::Slice(bounds) => self.child_list(vm)?.slice(vm, bounds).into_py(vm),
            Subscript::Index(index) => {
                match wrap_index(index, self.child_count()).and_then(|index| self.child(index)) {
                    Some(child) => Ok(child.into()),
                    None => raise!(vm, IndexError, "child index out of range"),
                }
            }
        }
    }

    fn store(&self, vm: &Vm, key: &Value, value: Option<&Value>) -> PyResult<()> {
        let value = match Element::subscript(vm, key)? {
            Subscript::Index(index) if wrap_index(index, self.child_count()).is_none() => {
                return raise!(vm, IndexError, "child assignment index out of range");
            }
            Subscript::Index(_) => value.map(|value| check_element(vm, value).map(|()| value.clone())),
            Subscript::Slice(_) => value.map(|value| collect_elements(vm, value).into_py(vm)),
        };
        match (value.transpose()?, self.child_list(vm)?) {
            (Some(value), children) => vm.set_item(&children.as_value(), key, &value),
            (None, children) => vm.delete_item(&children.as_value(), key),
        }
    }

    fn truth(&self, vm: &Vm) -> PyResult<bool> {
        let advice = "Testing an element's truth value will always return True in future versions.  \
            Use specific 'len(elem)' or 'elem is not None' test instead.";
        vm.warn(&exc::DeprecationWarning, 1, format_args!("{advice}")).map(|()| self.child_count() > 0)
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let _guard = vm.enter_repr(&self.as_value()).ok_or_else(|| {
            error!(vm, RuntimeError, "reentrant call inside {}.__repr__", self.class().display_name())
        })?;
        Ok(format!("<Element {} at {:#x}>", vm.repr(&self.tag.get())?, self.as_value().id()))
    }

    fn children_tagged<'a>(&'a self, vm: &'a Vm, tag: &'a Value) -> impl Iterator<Item = PyResult<Ref<Element>>> {
        let children = (0..).map_while(|index| self.child(index));
        children.filter_map(|child| vm.equals(&child.tag.get(), tag).map(|same| same.then_some(child)).transpose())
    }

    fn search(&self, vm: &Vm, function: &str, arguments: &[Value]) -> PyResult {
        vm.call_prepending(
            &vm.import_attribute("xml.etree.ElementPath", function)?,
            &self.as_value(),
            Args::new(arguments),
        )
    }

    /// A plain element whose parts have each been through a function.
    fn duplicate(&self, vm: &Vm, copy: impl Fn(Value) -> PyResult) -> PyResult<Ref<Element>> {
        let attributes = self.attributes.get().map(|dict| copy(dict.into())).transpose()?;
        let twin = Element::new(
            vm,
            &ELEMENT,
            copy(self.tag.get())?,
            attributes.and_then(|dict| dict.into_ref::<Dict>().ok()),
        )?;
        twin.text.set(copy(self.text.get())?);
        twin.tail.set(copy(self.tail.get())?);
        self.child_vec(vm)?.into_iter().try_for_each(|child| twin.adopt(vm, copy(child)?)).map(|()| twin)
    }

    pub fn adopt(&self, vm: &Vm, child: Value) -> PyResult<()> {
        check_element(vm, &child).and_then(|()| self.child_list(vm)?.push(vm, child))
    }
}

macro_rules! fields {
    ($($name:ident $getter:ident $setter:ident $text:literal)*) => {
        methods! { impl Element as FIELDS: $(
            #[getter]
            #[name = $text]
            fn $getter(&self, _vm: &Vm) -> Value {
                self.$name.get()
            }

            #[setter = $text]
            fn $setter(&self, vm: &Vm, value: Option<Value>) -> PyResult<()> {
                value.map(|value| self.$name.set(value)).ok_or_else(|| error!(vm, AttributeError, "can't delete element attribute"))
            }
        )* }
    };
}

fields!(tag get_tag set_tag "tag" text get_text set_text "text" tail get_tail set_tail "tail");

methods! { impl Element as METHODS:
    /// Create an element without a tag.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Element>> {
        Element::new(vm, cls, Value::NONE, None)
    }

    /// Set the tag and the attributes.
    #[signature = "($self, tag, attrib={}, /, **extra)"]
    fn __init__(&self, vm: &Vm, tag: Value, attributes: Option<&Dict>, extra: Args) -> PyResult<()> {
        self.attributes.set(gather_attributes(vm, attributes, extra)?);
        self.tag.set(tag);
        Ok(())
    }

    /// Add a child at the end.
    #[signature = "($self, subelement, /)"]
    fn append(&self, vm: &Vm, child: &Element) -> PyResult<()> {
        self.adopt(vm, child.into())
    }

    /// Add children at the end.
    #[signature = "($self, elements, /)"]
    fn extend(&self, vm: &Vm, children: &Value) -> PyResult<()> {
        collect_elements(vm, children).and_then(|children| self.child_list(vm)?.extend_from_slice(vm, &children))
    }

    /// Add a child before an index.
    #[signature = "($self, index, subelement, /)"]
    fn insert(&self, vm: &Vm, index: isize, child: &Element) -> PyResult<()> {
        let count = self.child_count();
        let index = if index < 0 { count.saturating_add_signed(index) } else { count.min(index as usize) };
        self.child_list(vm)?.insert(vm, index, child.into())
    }

    /// Take out a child.
    #[signature = "($self, subelement, /)"]
    fn remove(&self, vm: &Vm, child: &Element) -> PyResult {
        vm.call_method(&self.child_list(vm)?.as_value(), name!("remove"), &[child.into()])
    }

    /// Take out all but the tag.
    #[signature = "($self, /)"]
    fn clear(&self, _vm: &Vm) {
        let _parts = (self.attributes.take(), self.children.take(), self.text.take(), self.tail.take());
    }

    /// Return an attribute, or the default.
    #[signature = "($self, /, key, default=None)"]
    fn get(&self, vm: &Vm, key: &Value, default: Option<Value>) -> PyResult<Option<Value>> {
        Ok(self.attributes.get().map_or(Ok(None), |dict| dict.get(vm, key))?.or(default))
    }

    /// Set an attribute.
    #[signature = "($self, key, value, /)"]
    fn set(&self, vm: &Vm, key: &Value, value: Value) -> PyResult<()> {
        self.attrib(vm)?.set(vm, key, value)
    }

    /// Return the names of the attributes.
    #[signature = "($self, /)"]
    fn keys(&self, _vm: &Vm) -> Vec<Value> {
        self.attributes.get().map_or(Vec::new(), |dict| dict.entries().map(|(name, _)| name).collect())
    }

    /// Return the attributes as pairs.
    #[signature = "($self, /)"]
    fn items(&self, vm: &Vm) -> PyResult<Vec<Value>> {
        self.attributes.get().map_or(Ok(Vec::new()), |dict| dict.entries().map(|pair| pair.into_py(vm)).collect())
    }

    /// Return the first element that a path selects, or None.
    #[signature = "($self, /, path, namespaces=None)"]
    fn find(&self, vm: &Vm, path: &Value, namespaces: Option<&Value>) -> PyResult {
        match is_tag(path, namespaces) {
            true => self.children_tagged(vm, path).next().into_py(vm),
            false => self.search(vm, "find", &[path.clone(), namespaces.cloned().into()]),
        }
    }

    /// Return the text of the first element that a path selects, or the default.
    #[signature = "($self, /, path, default=None, namespaces=None)"]
    fn findtext(&self, vm: &Vm, path: &Value, default: Option<Value>, namespaces: Option<&Value>) -> PyResult {
        if !is_tag(path, namespaces) {
            return self.search(vm, "findtext", &[path.clone(), default.into(), namespaces.cloned().into()]);
        }
        let text = self.children_tagged(vm, path).next().transpose()?.map(|child| child.text.get());
        Ok(text.map(|text| if text.is_none() { Str::empty().into() } else { text }).or(default).into())
    }

    /// Return the elements that a path selects.
    #[signature = "($self, /, path, namespaces=None)"]
    fn findall(&self, vm: &Vm, path: &Value, namespaces: Option<&Value>) -> PyResult {
        match is_tag(path, namespaces) {
            true => self.children_tagged(vm, path).map(|child| child.into_py(vm)).collect::<PyResult<Vec<_>>>().into_py(vm),
            false => self.search(vm, "findall", &[path.clone(), namespaces.cloned().into()]),
        }
    }

    /// Iterate over the elements that a path selects.
    #[signature = "($self, /, path, namespaces=None)"]
    fn iterfind(&self, vm: &Vm, path: Value, namespaces: Option<Value>) -> PyResult {
        self.search(vm, "iterfind", &[path, namespaces.into()])
    }

    /// Iterate over the element and all below it, or those with one tag.
    #[signature = "($self, /, tag=None)"]
    fn iter(&self, vm: &Vm, tag: Option<Value>) -> PyResult<Ref<Walk>> {
        Walk::start(vm, self, tag.filter(|tag| tag.downcast::<Str>().is_none_or(|tag| *tag != *"*")).into(), false)
    }

    /// Iterate over all the text inside the element.
    #[signature = "($self, /)"]
    fn itertext(&self, vm: &Vm) -> PyResult<Ref<Walk>> {
        Walk::start(vm, self, Value::NONE, true)
    }

    /// Return a new element.
    #[signature = "($self, tag, attrib, /)"]
    fn makeelement(&self, vm: &Vm, tag: Value, attributes: &Dict) -> PyResult<Ref<Element>> {
        Element::new(vm, &ELEMENT, tag, Some(attributes.copy(vm)?))
    }

    /// Return an element with the same parts.
    #[signature = "($self, /)"]
    fn __copy__(&self, vm: &Vm) -> PyResult<Ref<Element>> {
        self.duplicate(vm, Ok)
    }

    /// Return an element with copies of the parts.
    #[signature = "($self, memo, /)"]
    fn __deepcopy__(&self, vm: &Vm, memo: &Dict) -> PyResult<Ref<Element>> {
        let (_depth, copy) = (vm.recurse(" in Element.__deepcopy__")?, vm.import_attribute("copy", "deepcopy")?);
        let is_atom = |part: &Value| part.is_none() || part.is_exactly(&STR);
        self.duplicate(vm, |part| {
            // Only this loop and the element have a part that nothing shares, so the memo need not know of it.
            let is_private = part.header().is_some_and(|header| header.count() <= 2);
            match (part.exact::<Element>(), part.exact::<Dict>()) {
                _ if is_atom(&part) => Ok(part),
                (Some(child), _) if is_private => child.__deepcopy__(vm, memo).into_py(vm),
                (_, Some(dict)) if is_private && dict.entries().all(|(key, value)| is_atom(&key) && is_atom(&value)) => dict.copy(vm).into_py(vm),
                _ => vm.call2(&copy, &part, &memo.as_value()),
            }
        })
    }

    /// Return the parts as a dict.
    #[signature = "($self, /)"]
    fn __getstate__(&self, vm: &Vm) -> PyResult<Ref<Dict>> {
        let (state, children) = (Dict::new(vm)?, self.child_vec(vm).into_py(vm)?);
        let parts = [self.tag.get(), children, self.attrib(vm)?.into(), self.text.get(), self.tail.get()];
        STATE.into_iter().zip(parts).try_for_each(|(name, part)| state.set_str(vm, Str::intern_static(name), part)).map(|()| state)
    }

    /// Take the parts from a dict.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, state: &Dict) -> PyResult<()> {
        let [tag, children, attributes, text, tail] = STATE.map(|name| state.get_str(Str::intern_static(name)));
        self.tag.set(tag.ok_or_else(|| error!(vm, TypeError, "tag may not be NULL"))?);
        if children.as_ref().is_some_and(|children| !children.is_a(&LIST)) {
            return raise!(vm, TypeError, "'_children' is not a list");
        }
        self.children.set(children.map(|children| List::new(vm, collect_elements(vm, &children)?)).transpose()?);
        self.text.set(text.into());
        self.tail.set(tail.into());
        attributes.map_or(Ok(()), |attributes| self.set_attrib(vm, Some(attributes)))
    }

    #[getter]
    fn attrib(&self, vm: &Vm) -> PyResult<Ref<Dict>> {
        self.attributes.get().map_or_else(|| Dict::new(vm).inspect(|dict| self.attributes.set(Some(dict.clone()))), Ok)
    }

    #[setter = "attrib"]
    fn set_attrib(&self, vm: &Vm, value: Option<Value>) -> PyResult<()> {
        let dict = value.ok_or_else(|| error!(vm, AttributeError, "can't delete element attribute"))?.into_ref::<Dict>();
        self.attributes.set(Some(dict.map_err(|other| error!(vm, TypeError, "attrib must be dict, not {}", other.type_name()))?));
        Ok(())
    }
}

/// The keys of a pickled element.
const STATE: [&str; 5] = ["tag", "_children", "attrib", "text", "tail"];
