class Meta(type):
    @classmethod
    def __prepare__(cls, name, bases, **options):
        return {"prepared": options}

    def __call__(cls, *args):
        return super().__call__(*args)


class Named:
    def __set_name__(self, owner, name):
        print("named", owner.__name__, name)


class Base(metaclass=Meta):
    def __init_subclass__(cls, flavour=None):
        print("subclassed", cls.__name__, flavour)

    def chain(self):
        return ["Base"]


class Left(Base, flavour="left"):
    field = Named()

    def chain(self):
        return ["Left", *super().chain()]


class Right(Base):
    __slots__ = ("value", "__hidden")

    def chain(self):
        return ["Right", *super().chain()]


class Both(Left, Right):
    pass


print([cls.__name__ for cls in Both.__mro__], Both().chain(), Left.prepared, Right._Right__hidden)


class ReturnsValue:
    def __init__(self):
        return 1


for source in (
    "class A(Base, Left): pass",
    "class A(int, str): pass",
    "class A(bool): pass",
    "class A(int): __slots__ = 'x',",
    "Left(1)",
    "ReturnsValue()",
    "object.__new__(list)",
    "Right().value",
    "int.x = 1",
    "Left().__class__ = list",
):
    try:
        exec(source)
    except (TypeError, AttributeError) as error:
        print(error)
