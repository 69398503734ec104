def show(*thunks):
    """Print what each function returns, or raises."""
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(f"{type(error).__name__}: {error}")
