# Lines the user's `X` up with a model.

# The table for a model, and how it relates to `X`:
# * `data`: the table.
# * `inputs`: the positions in `data` of what the model reads, in its order and under its names.
# * `source`: the position in `X` of each column of `data`.
# * `features`: the positions in `X` that are scored by default.
# * `offset`: each row's offset, if the user gave one.
# It is an environment so that a batch can be let go of, which lets R rewrite that in place.
new_view <- function(data, inputs, source, features, offset) {
  view <- new.env(parent = emptyenv())
  view$data <- data
  list2env(
    list(inputs = inputs, source = unname(source), features = unname(features), offset = offset),
    view
  )
}

# `view` on some of its `rows`; NULL is all of them.
slice_view <- function(view, rows) {
  if (is.null(rows) || identical(rows, seq_len(nrow(view$data)))) {
    return(view)
  }
  refill_view(view, take_rows(view$data, rows), rows)
}

# `view` with other `data`, whose rows stand for its own `rows`.
refill_view <- function(view, data, rows) {
  new_view(data, view$inputs, view$source, view$features, slice_optional(view$offset, rows))
}

# `reserved` holds the positions of the outcome, the weights and the like.
align_view <- function(model, X, reserved = integer(), offset = NULL) {
  declared <- model$adapter$inputs
  recorded <- model$recorded
  for_offset <- offset_columns(model, X, offset)
  if (declared$container == "given") {
    return(view_as_given(X, declared$features, recorded, reserved, offset))
  }
  inputs <- find_inputs(X, declared, for_offset, recorded, reserved)
  assume_inputs(X, declared, recorded, inputs)
  unscored <- setdiff(c(declared$required, for_offset), declared$features)
  features <- inputs[!names(inputs) %in% unscored]
  if (declared$container != "data.frame" && !is.data.frame(X)) {
    # A matrix may be large, so its columns are picked batch by batch instead of copied here.
    return(new_view(X, inputs, seq_len(ncol(X)), features, offset))
  }
  data <- conform_columns(plain_frame(X, inputs, names(inputs)), declared, recorded)
  positions <- stats::setNames(seq_along(inputs), names(inputs))
  new_view(declared$prepare(data), positions, inputs, features, offset)
}

# The names of the columns that the model's offset is computed from, unless one is `given`.
offset_columns <- function(model, X, given) {
  declared <- model$adapter$offset
  if (is.null(declared) && !is.null(given)) {
    stop_pfi(
      "offset",
      if (is.null(model$method)) {
        "{.arg offset} is given, but this model has no offset outside its formula."
      } else {
        "To use {.arg offset}, the {.arg method} function must have an {.arg offset} argument."
      }
    )
  }
  if (!is.null(given) || !isTRUE(declared$needed)) {
    return(NULL)
  }
  names <- all.vars(declared$expression)
  if (length(names) == 0 || !all(make.names(names) %in% make.names(column_names(X)))) {
    stop_pfi(
      "offset",
      if (length(names) == 0) {
        "This model was fitted with an offset, but does not record where it comes from."
      } else {
        "This model was fitted with the offset {.code {deparse1(declared$expression)}}, which the
         columns of {.arg X} do not give."
      },
      i = "Give {.arg offset}, on the link scale: {.code offset = log(exposure)} for counts."
    )
  }
  names
}

# The user's function gets `X` as it is, or in the shape that `fit()` saw.
view_as_given <- function(X, features, recorded, reserved, offset) {
  source <- seq_len(ncol(X))
  names <- column_names(X)
  is_known <- length(features) > 0 && all(features %in% names)
  if (!is.null(recorded) && !is.null(colnames(X)) && !is_known) {
    source <- match_columns(names(recorded), X, reserved)
  }
  data <- take_columns(X, source)
  for (name in if (is.data.frame(data)) intersect(names(recorded), names(data))) {
    own <- levels(data[[name]])
    levels <- levels(recorded[[name]])
    if (is.factor(data[[name]]) && all(own %in% levels) && !identical(own, levels)) {
      data[[name]] <- factor(data[[name]], levels)
    }
  }
  scored <- if (is_known) match(features, names) else setdiff(source, reserved)
  new_view(data, stats::setNames(seq_along(source), names[source]), source, scored, offset)
}

# The positions in `X` of what the model reads, named as the model knows them.
find_inputs <- function(X, declared, for_offset, recorded, reserved) {
  names <- column_names(X)
  if (!is.null(declared$features)) {
    needed <- unique(c(declared$features, declared$required, for_offset))
    return(match_columns(setdiff(needed, setdiff(declared$constants, names)), X, reserved))
  }
  inputs <- if (is.null(recorded)) {
    stats::setNames(seq_along(names), names)[!seq_along(names) %in% reserved]
  } else {
    # Without `y`, fit() cannot tell the outcome from the features.
    match_columns(setdiff(names(recorded), colnames(X)[reserved]), X, reserved)
  }
  expected <- declared$n_features
  if (!is.null(expected) && sum(column_widths(X, inputs)) != expected) {
    stop_pfi(
      "column",
      "The model takes {expected} column{?s} by position, but {.arg X} has {length(inputs)}.",
      i = "It keeps no names: give just those columns, or call {.fn fit} on the training data."
    )
  }
  inputs
}

# Says what the model's record of its columns left open.
assume_inputs <- function(X, declared, recorded, inputs) {
  by_position <- if (is.null(colnames(X))) {
    !is.null(declared$features)
  } else {
    is.null(declared$features) && !is.null(declared$n_features) && is.null(recorded)
  }
  if (by_position && length(inputs) > 1) {
    assume("the columns are in their training order, as they were matched by position.")
  }
  for (name in setdiff(
    intersect(declared$constants, declared$required),
    c(column_names(X), "pi")
  )) {
    assume("{name} in the formula is a constant, with the value that it had in training.")
  }
}

# The table that the functions of an adapter with this `container` take.
model_table <- function(view, container) {
  data <- view$data
  # Permuted rows have no names, so the untouched ones must not have them either.
  if (if (is.data.frame(data)) .row_names_info(data) > 0 else !is.null(rownames(data))) {
    rownames(data) <- NULL
  }
  if (container != "given" && !is.data.frame(data)) {
    data <- take_columns(data, view$inputs)
    if (!identical(colnames(data), names(view$inputs))) {
      colnames(data) <- names(view$inputs)
    }
    data
  } else if (container == "matrix") {
    numeric_matrix(data)
  } else if (inherits(data, "data.table")) {
    # `:=` would write into the user's columns, and a key no longer holds after permuting.
    data.table::setindexv(data.table::setkeyv(data.table::copy(data), NULL), NULL)
  } else {
    data
  }
}

# The offset of each row of `view`, for a model that takes one; otherwise NULL.
view_offset <- function(model, view) {
  declared <- model$adapter$offset
  view$offset %||%
    if (!is.null(declared$expression)) {
      as.double(eval(declared$expression, view$data, declared$environment))
    }
}
