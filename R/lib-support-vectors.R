# What e1071 and kernlab share.

# A machine's native form. `coefficients` has a row for each of `vectors`, which are scaled as
# `scaling` says. `kernel` holds arguments of `native_kernel()`, and is NULL for a linear one.
# `frame` is that of the machine's formula, if it has one. `...` is its `scores` and `head`.
machine_native <- function(vectors, coefficients, scaling, kernel, frame, ...) {
  by_column <- function(name, plain) {
    replace(rep(plain, ncol(vectors)), scaling$scaled, scaling$x.scale[[name]] %||% plain)
  }
  scale <- by_column("scaled:scale", 1)
  coefficients <- as.matrix(coefficients) * (scaling$y.scale[["scaled:scale"]] %||% 1)
  if (is.null(kernel)) {
    slopes <- as.matrix(
      if (is.matrix(vectors)) {
        crossprod(vectors, coefficients)
      } else {
        Matrix::crossprod(vectors, coefficients)
      }
    ) /
      scale
    return(
      if (is.null(frame)) {
        native_additive(slopes, ...)
      } else {
        design_native(frame, NULL, slopes, "identity", ...)
      }
    )
  }
  if (
    !rlang::is_integerish(kernel$degree %||% 1) || isTRUE(kernel$degree < 1) || kernel$gamma <= 0
  ) {
    native_decline("the kernel's parameters are not supported")
  }
  if (8 * prod(dim(vectors)) > memory_budget() && !is.matrix(vectors)) {
    native_decline("its sparse support vectors are too many to hold as dense ones")
  }
  rlang::inject(native_kernel(
    as.matrix(vectors),
    coefficients,
    if (is.null(frame)) native_columns() else design_columns(frame),
    !!!kernel,
    center = by_column("scaled:center", 0),
    scale = scale,
    ...
  ))
}

# Support `vectors` are training rows after `scaling`, and `recorded` are their outcomes. Dummies
# match no column of `X`, and are left out.
holds_vectors <- function(vectors, recorded, scaling, by_position, X, y) {
  if (!is.matrix(vectors) || !are_comparable(list(recorded, y))) {
    return(NA)
  }
  used <- spread(ncol(vectors), 8)
  scale <- function(position, values) {
    if (!isTRUE(scaling$scaled[position])) {
      return(values)
    }
    at <- sum(scaling$scaled[seq_len(position)])
    (values - scaling$x.scale[["scaled:center"]][[at]]) / scaling$x.scale[["scaled:scale"]][[at]]
  }
  scaled <- function() {
    names <- make.names(column_names(X))
    sources <- if (by_position) used else match(make.names(colnames(vectors))[used], names)
    known <- !is.na(sources)
    columns <- Map(scale, used[known], columns_at(X, sources[known]))
    vctrs::new_data_frame(stats::setNames(columns, used[known]))
  }
  columns <- stats::setNames(columns_at(vectors, used), used)
  holds_rows(list(columns = columns, y = recorded), scaled(), y)
}
