//! The built-in exception classes.
#![allow(non_upper_case_globals)]

native_type! {
    pub static BaseException: super::Exception = "BaseException" { flags: BASE | DICT, }
    pub static Exception: super::Exception = "Exception" { base: BaseException, }
    pub static TypeError: super::Exception = "TypeError" { base: BaseException, }
    pub static ValueError: super::Exception = "ValueError" { base: BaseException, }
    pub static BufferError: super::Exception = "BufferError" { base: BaseException, }
    pub static ZeroDivisionError: super::Exception = "ZeroDivisionError" { base: BaseException, }
    pub static IndexError: super::Exception = "IndexError" { base: BaseException, }
    pub static LookupError: super::Exception = "LookupError" { base: BaseException, }
    pub static UnicodeDecodeError: super::Exception = "UnicodeDecodeError" { base: BaseException, }
    pub static UnicodeTranslateError: super::Exception = "UnicodeTranslateError" { base: BaseException, }
    pub static UnicodeError: super::Exception = "UnicodeError" { base: BaseException, }
    pub static BytesWarning: super::Exception = "BytesWarning" { base: BaseException, }
    pub static NotImplementedError: super::Exception = "NotImplementedError" { base: BaseException, }
    pub static RuntimeError: super::Exception = "RuntimeError" { base: BaseException, }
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
