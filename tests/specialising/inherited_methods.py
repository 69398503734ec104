"""`super()` finds the right method for each class of instance, and after each change to a class."""

WARM = 500


class Base:
    def name(self):
        return "base"


class Left(Base):
    def name(self):
        return "left " + super().name()


class Right(Base):
    def name(self):
        return "right " + super().name()


class Both(Left, Right):
    pass


class Other:
    def name(self):
        return "other"


def show(label):
    for _ in range(WARM):
        names = [kind().name() for kind in (Left, Right, Both)]
    print(label, names)


show("start")
Base.name = lambda self: "patched"
show("base patched")
Base.name = staticmethod(lambda: "static")
show("static")
del Right.name
show("override deleted")
Both.__bases__ = (Left, Other)
del Base.name
Left.__bases__ = Right.__bases__ = (type("Root", (Other,), {}),)
show("bases replaced")
super = Other
show("super shadowed")
