//! The wrapper that `functools.lru_cache` makes.

use crate::modules::collections::Order;
use crate::object::prelude::*;

payload! {
    pub struct Cache(CacheData) of CACHE {
        function: Value,
        limit: Option<usize>,
        is_typed: bool,
        info_class: Value,
        /// The results of a cache without a limit.
        all: Ref<Dict>,
        /// Those of one with a limit, from the least recently used.
        recent: Order,
        hits: Cell<u64>,
        misses: Cell<u64>,
    }
}

native_type! {
    /// A function that remembers its results.
    pub static CACHE: Cache = "functools._lru_cache_wrapper" {
        flags: DICT | WEAKREF | METHOD,
        members: [Cache::METHODS, crate::types::namespace::OWN_DICT],
        slots: { call: Cache::call, descr_get: Cache::bind },
    }
}

impl Cache {
    #[inline]
    fn key(&self, vm: &Vm, args: Args) -> PyResult {
        static KEYWORD_MARK: Lazy<Module> = Lazy::new();
        match args.values {
            _ if self.is_typed || args.names.is_some() => {}
            [only] if only.is_exactly(&INT) || only.is_exactly(&STR) => return Ok(only.clone()),
            all => return Tuple::new(vm, all).into_py(vm),
        }
        let mut parts = args.positional().to_vec();
        if args.names.is_some() {
            parts.push(KEYWORD_MARK.get_or_try(|| Module::new(vm, name!("keywords")))?.into());
            parts.extend(args.keywords().flat_map(|(name, value)| [name.into(), value.clone()]));
        }
        parts.extend(args.values.iter().filter(|_| self.is_typed).map(|value| value.class().into()));
        Tuple::from_vec(vm, parts).into_py(vm)
    }

    fn miss(&self, vm: &Vm, args: Args) -> PyResult {
        self.misses.update(|count| count + 1);
        vm.call_with(&self.function, args)
    }

    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        if self.limit == Some(0) {
            return self.miss(vm, args);
        }
        let key = self.key(vm, args)?;
        let hash = vm.hash(&key)?;
        let known = match self.limit {
            None => self.all.get_hashed(vm, &key, hash)?,
            Some(_) => self
                .recent
                .find(vm, &key, hash)?
                .inspect(|&link| self.recent.move_to_end(link, true))
                .map(|link| self.recent.value(link)),
        };
        if let Some(result) = known {
            self.hits.update(|count| count + 1);
            return Ok(result);
        }
        let result = self.miss(vm, args)?;
        match self.limit {
            None => self.all.set_hashed(vm, &key, hash, result.clone())?,
            // The call may have cached this very key.
            Some(limit) if self.recent.find(vm, &key, hash)?.is_none() => {
                let _evicted = self
                    .recent
                    .neighbour(0, true)
                    .filter(|_| self.recent.len() >= limit)
                    .map(|oldest| self.recent.remove(oldest));
                self.recent.push(vm, key, hash, result.clone())?;
            }
            Some(_) => {}
        }
        Ok(result)
    }

    fn bind(&self, vm: &Vm, object: Option<&Value>, _class: Option<&Value>) -> PyResult {
        object.and_then(Value::non_none).map_or(Ok(self.into()), |object| {
            crate::types::method::BoundMethod::new(vm, self.into(), object.clone()).into_py(vm)
        })
    }
}

methods! { impl Cache as METHODS:
    /// Wrap a function, to keep at most maxsize results.
    #[signature = "($type, /, user_function, maxsize, typed, cache_info_type)"]
    fn __new__(cls: &Type, vm: &Vm, function: Value, limit: &Value, is_typed: bool, info_class: Value) -> PyResult<Ref<Cache>> {
        if !vm.is_callable(&function) {
            return raise!(vm, TypeError, "the first argument must be callable");
        }
        if !limit.is_none() && !vm.is_index(limit) {
            return raise!(vm, TypeError, "maxsize should be integer or None");
        }
        let limit = limit.non_none().map(|limit| vm.to_index(limit, &exc::OverflowError)).transpose()?.map(|limit| limit.max(0) as usize);
        let (all, recent, (hits, misses)) = (Dict::new(vm)?, Order::new(vm)?, Default::default());
        Cache::alloc_as(vm, cls, CacheData { function, limit, is_typed, info_class, all, recent, hits, misses })
    }

    /// Return the hits, the misses, the limit and the size.
    #[signature = "($self, /)"]
    fn cache_info(&self, vm: &Vm) -> PyResult {
        vm.call(&self.info_class, &[self.hits.get().into(), self.misses.get().into(), self.limit.into(), (self.all.len() + self.recent.len()).into()])
    }

    /// Forget the results and the counts.
    #[signature = "($self, /)"]
    fn cache_clear(&self, _vm: &Vm) {
        self.hits.set(0);
        self.misses.set(0);
        self.all.clear();
        Trace::unlink(&self.recent);
    }

    /// Return the name to pickle it by.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        vm.get_attribute(&self.as_value(), name!("__qualname__"))
    }

    /// Return the function itself.
    #[signature = "($self, /)"]
    fn __copy__(&self, _vm: &Vm) -> Value {
        self.into()
    }

    /// Return the function itself.
    #[signature = "($self, memo, /)"]
    fn __deepcopy__(&self, _vm: &Vm, _memo: &Value) -> Value {
        self.into()
    }
}
