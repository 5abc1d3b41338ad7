"""`hub worker`: the embedded worker's code on another machine, with its desk across HTTP."""
