from _show import show

group = ExceptionGroup("outer", [ValueError(1), ExceptionGroup("inner", [TypeError(2), ValueError(3)]), OSError(4)])
show(
    lambda: group.split(ValueError), lambda: group.subgroup((TypeError, OSError)), lambda: group.subgroup(KeyError),
    lambda: group.split(lambda error: error.args == (3,)), lambda: str(group), lambda: group.split(1),
    lambda: BaseExceptionGroup("", [ValueError()]), lambda: ExceptionGroup("", [KeyboardInterrupt()]),
    lambda: ExceptionGroup("", []),
)
for reraise in (True, False):
    try:
        try:
            raise group
        except* ValueError:
            if reraise:
                raise
            raise KeyError("new")
        except* TypeError as matched:
            print(repr(matched))
    except BaseException as rest:
        print(repr(rest))
