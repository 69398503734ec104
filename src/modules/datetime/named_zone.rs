//! `_zoneinfo`: the zones of the IANA database.

use super::calendar::{Clock, SECOND};
use super::moment::DateTime;
use super::schedule::{Period, Reading, Schedule};
use super::zone::{TZINFO, ZoneData};
use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_zoneinfo",
    doc: "The class behind the zoneinfo module.",
    functions: &[],
    types: &[&ZONE_INFO],
    init: |_, _| Ok(()),
};

payload! {
    struct ZoneInfo(ZoneInfoData): ZoneData of ZONE_INFO {
        base: ZoneData,
        schedule: Schedule,
        key: Value,
        /// How the file showed itself, if the zone was not found by its key.
        file: Option<Ref<Str>>,
        is_shared: Cell<bool>,
    }
}

native_type! {
    /// A time zone with its history.
    static ZONE_INFO: ZoneInfo = "zoneinfo.ZoneInfo" {
        base: TZINFO,
        flags: BASE | WEAKREF,
        members: [ZoneInfo::METHODS],
        slots: {
            repr: ZoneInfo::repr,
            str: |this: &ZoneInfo, vm: &Vm| if this.key.is_none() { vm.repr(&this.as_value()) } else { vm.str(&this.key) },
        },
    }
}

/// Keeps the zones that were asked for most recently alive.
static RECENT: Lazy<Dict> = Lazy::new();
const RECENT_LIMIT: usize = 8;

fn new_cache(vm: &Vm) -> PyResult {
    vm.call(&vm.import_attribute("weakref", "WeakValueDictionary")?, &[])
}

/// The zones of a class that are alive, by key.
fn cache(vm: &Vm, class: &Type) -> PyResult {
    static OWN: Lazy<Tuple> = Lazy::new();
    match class.is(&ZONE_INFO) {
        true => Ok(OWN.get_or_try(|| Tuple::from_array(vm, [new_cache(vm)?]))?.items()[0].clone()),
        false => vm.get_attribute(&class.as_value(), name!("_weak_cache")),
    }
}

impl ZoneInfo {
    fn create(
        vm: &Vm,
        class: &Type,
        schedule: Schedule,
        key: Value,
        file: Option<Ref<Str>>,
    ) -> PyResult<Ref<ZoneInfo>> {
        ZoneInfo::alloc_as(
            vm,
            class,
            ZoneInfoData { base: ZoneData {}, schedule, key, file, is_shared: Cell::new(false) },
        )
    }

    fn shared(vm: &Vm, class: &Type, key: &Value) -> PyResult {
        let cache = cache(vm, class)?;
        if let Some(known) = vm.get_optional_item(&cache, key)? {
            return Ok(known);
        }
        let zone = ZoneInfo::no_cache(class, vm, key)?;
        zone.is_shared.set(true);
        vm.call_method(&cache, name!("setdefault"), &[key.clone(), zone.into()])
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        match self.file.as_ref().filter(|_| self.key.is_none()) {
            Some(file) => Ok(format!("{}.from_file({file})", self.class().display_name())),
            None => Ok(format!("{}(key={})", self.class().display_name(), vm.repr(&self.key)?)),
        }
    }

    fn period(&self, vm: &Vm, moment: &Value) -> PyResult<Option<&Period>> {
        match moment.downcast::<DateTime>() {
            Some(moment) => {
                let reading = Reading::Local { fold: moment.clock.fold != 0 };
                Ok(Some(self.schedule.find(moment.local() / SECOND, moment.base.date.year, reading).0))
            }
            None if moment.is_none() => Ok(self.schedule.constant()),
            None => raise!(vm, TypeError, "argument must be a datetime instance or None, not {}", moment.type_name()),
        }
    }
}

methods! { impl ZoneInfo as METHODS:
    /// Return the zone with this key. While it is alive, it is always the same object.
    #[signature = "($type, /, key)"]
    fn __new__(cls: &Type, vm: &Vm, key: &Value) -> PyResult {
        if !cls.is(&ZONE_INFO) {
            return ZoneInfo::shared(vm, cls, key);
        }
        let recent = RECENT.get_or_try(|| Dict::new(vm))?;
        let zone = recent.remove(vm, key)?.map_or_else(|| ZoneInfo::shared(vm, cls, key), Ok)?;
        recent.set(vm, key, zone.clone())?;
        if recent.len() > RECENT_LIMIT && let Some((oldest, _)) = recent.entries().next() {
            recent.remove(vm, &oldest)?;
        }
        Ok(zone)
    }

    /// Give a subclass a cache of its own.
    #[classmethod]
    #[signature = "($type, *args, **kwargs)"]
    fn __init_subclass__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<()> {
        vm.set_attribute(&cls.as_value(), name!("_weak_cache"), &new_cache(vm)?)
    }

    /// Load the zone with this key afresh.
    #[classmethod]
    #[signature = "($type, /, key)"]
    fn no_cache(cls: &Type, vm: &Vm, key: &Value) -> PyResult<Ref<ZoneInfo>> {
        let file = match vm.call1(&vm.import_attribute("zoneinfo._tzpath", "find_tzfile")?, key)?.non_none() {
            Some(path) => vm.call2(&vm.import_attribute("_io", "open")?, path, &name!("rb").as_value())?,
            None => vm.call1(&vm.import_attribute("zoneinfo._common", "load_tzdata")?, key)?,
        };
        let schedule = Schedule::load(vm, &file);
        vm.preserving_exception(|| vm.call_method(&file, name!("close"), &[]).is_ok());
        ZoneInfo::create(vm, cls, schedule?, key.clone(), None)
    }

    /// Load a zone from an open TZif file.
    #[classmethod]
    #[signature = "($type, file_obj, /, key=None)"]
    fn from_file(cls: &Type, vm: &Vm, file: &Value, key: Option<Value>) -> PyResult<Ref<ZoneInfo>> {
        ZoneInfo::create(vm, cls, Schedule::load(vm, file)?, key.into(), Some(vm.repr(file)?))
    }

    /// Forget the zones that have been loaded, or only some.
    #[classmethod]
    #[signature = "($type, /, *, only_keys=None)"]
    fn clear_cache(cls: &Type, vm: &Vm, keys: Option<&Value>) -> PyResult<()> {
        let recent = RECENT.get().filter(|_| cls.is(&ZONE_INFO)).map(Dict::to_value);
        let keys = keys.map(|keys| vm.collect(keys)).transpose()?;
        recent.into_iter().chain([cache(vm, cls)?]).try_for_each(|cache| match &keys {
            Some(keys) => keys.iter().try_for_each(|key| vm.call_method(&cache, name!("pop"), &[key.clone(), Value::NONE]).map(drop)),
            None => vm.call_method(&cache, name!("clear"), &[]).map(drop),
        })
    }

    /// Return how far the zone is ahead of UTC at a local time.
    #[signature = "($self, dt, /)"]
    fn utcoffset(&self, vm: &Vm, moment: &Value) -> PyResult<Option<&Value>> {
        Ok(self.period(vm, moment)?.map(|period| &period.offset))
    }

    /// Return how much of the offset is daylight saving.
    #[signature = "($self, dt, /)"]
    fn dst(&self, vm: &Vm, moment: &Value) -> PyResult<Option<&Value>> {
        Ok(self.period(vm, moment)?.map(|period| &period.saving))
    }

    /// Return the zone's abbreviation at a local time.
    #[signature = "($self, dt, /)"]
    fn tzname(&self, vm: &Vm, moment: &Value) -> PyResult<Option<&Value>> {
        Ok(self.period(vm, moment)?.map(|period| &period.name))
    }

    /// Convert a datetime whose fields are in UTC to local time.
    #[signature = "($self, dt, /)"]
    fn fromutc(&self, vm: &Vm, value: &Value) -> PyResult {
        let moment = super::zone::own_moment(vm, &self.as_value(), value)?;
        let (period, repeats) = self.schedule.find(moment.local() / SECOND, moment.base.date.year, Reading::Utc);
        let local = vm.binary(BinaryOp::Add, value, &period.offset)?;
        match local.downcast::<DateTime>().filter(|_| repeats) {
            Some(local) => DateTime::create(vm, local.class(), *local.base.date, Clock { fold: 1, ..*local.clock }, local.zone.clone()),
            None => Ok(local),
        }
    }

    /// Return how to find the zone again.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        if self.file.is_some() {
            let class = vm.import_attribute("pickle", "PicklingError")?.into_ref::<Type>().unwrap_or_else(|_| exc::TypeError.to_ref());
            return Err(vm.error(&class, format_args!("Cannot pickle a ZoneInfo file from a file stream.")));
        }
        (vm.get_attribute(&self.as_value(), name!("_unpickle")), (&self.key, u8::from(self.is_shared.get()))).into_py(vm)
    }

    /// Find a zone that was pickled.
    #[classmethod]
    #[signature = "($type, key, from_cache, /)"]
    fn _unpickle(cls: &Type, vm: &Vm, key: &Value, is_shared: bool) -> PyResult {
        if is_shared { vm.call1(&cls.as_value(), key) } else { ZoneInfo::no_cache(cls, vm, key).into_py(vm) }
    }

    #[getter]
    fn py_key(&self, _vm: &Vm) -> &Value {
        &self.key
    }
}
