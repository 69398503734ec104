//! The built-in exception classes.
#![allow(non_upper_case_globals)]

native_type! {
    pub static BaseException: super::Exception = "BaseException" { flags: BASE | DICT, }
    pub static Exception: super::Exception = "Exception" { base: BaseException, }
    pub static TypeError: super::Exception = "TypeError" { base: BaseException, }
    pub static ValueError: super::Exception = "ValueError" { base: BaseException, }
    pub static KeyError: super::Exception = "KeyError" { base: BaseException, }
    pub static AttributeError: super::Exception = "AttributeError" { base: BaseException, }
    pub static SystemError: super::Exception = "SystemError" { base: BaseException, }
    pub static MemoryError: super::Exception = "MemoryError" { base: BaseException, }
    pub static RecursionError: super::Exception = "RecursionError" { base: BaseException, }
    pub static OverflowError: super::Exception = "OverflowError" { base: BaseException, }
    pub static StopIteration: super::Exception = "StopIteration" { base: BaseException, }
    pub static DeprecationWarning: super::Exception = "DeprecationWarning" { base: BaseException, }
    pub static UnicodeEncodeError: super::Exception = "UnicodeEncodeError" { base: BaseException, }
}
