# Asks a model's adapter for its native form, and ties that to a view.

# An imported model:
# * `description`: from `native_additive()` or `native_trees()`.
# * `columns`: its columns in the view, as `new_table()` has them.
# * `classes`: the labels in the order of the scores; with two, the one score is the second's.
# * `cutoffs`: what each class's share is divided by before the largest wins.
# * `offset`: each row's offset, or NULL.
# * `scores`: `function(view)`, which predicts a view on the link scale.
# * `columns_for`: `function(view)`, which gives the same model columns for other rows. Only their
#   `table`, `positions`, `lookups` and `absent` hold.
new_import <- function(description, columns, classes, cutoffs, offset, scores, columns_for) {
  import <- mget(names(formals()))
  structure(import, class = "pfi_import")
}

# The import of what the adapter's function `method` computes.
import_native <- function(model, view, method) {
  adapter <- model$adapter
  if (!is.null(model$method)) {
    native_decline("`method` is a function")
  }
  if (is.null(adapter$native)) {
    native_decline("no native engine for ", class(model$estimator)[1])
  }
  # The table is a promise, so a large matrix is copied only if the adapter reads it.
  describe <- function(view) {
    suppressWarnings(adapter$native(model$estimator, model_table(view, "any"), method))
  }
  description <- describe(view)
  if (inherits(description, "pfi_native_wrapped")) {
    return(import_wrapped(description, model, view, method))
  }
  if (!inherits(description, "pfi_native_model")) {
    stop_argument(
      "native",
      "a function that returns native_additive() or native_trees()",
      description
    )
  }
  from_columns <- if (is.null(view$offset)) adapter$offset$expression
  link <- if (is.null(adapter$decision_function)) "predict" else "decision_function"
  new_import(
    description,
    locate_columns(description$columns, view$data, view$inputs, from_columns),
    adapter$classes,
    adapter$cutoffs,
    view_offset(model, view),
    function(view) predict_in_batches(new_predictor(model, new_output(adapter, link), 0), view),
    function(view) locate_columns(describe(view)$columns, view$data, view$inputs, NULL)
  )
}

# The view that a wrapper's inner model has of `X`, with the `processed` table behind it.
inner_view <- function(wrapped, X, offset) {
  processed <- (wrapped$process %||% identity)(X)
  offset <- if (!is.null(wrapped$inner$adapter$offset)) offset
  list(
    view = withCallingHandlers(
      suppressMessages(align_view(wrapped$inner, processed, offset = offset)),
      # The wrapper makes these columns, as it did in training.
      pfi_assumption = rlang::cnd_muffle
    ),
    processed = processed
  )
}

import_wrapped <- function(wrapped, model, view, method) {
  X <- model_table(view, "any")
  inner <- inner_view(wrapped, X, view_offset(model, view))
  # A wrapper's cutoffs apply to the inner model's probabilities.
  import <- import_native(
    wrapped$inner,
    inner$view,
    if (method == "predict" && !is.null(model$adapter$cutoffs)) "predict_proba" else method
  )
  if (method == "decision_function" && !identical(wrapped$classes, model$adapter$classes)) {
    native_decline("the wrapper reorders the classes of its decision values")
  }
  owners <- if (is.null(wrapped$process)) {
    seq_len(ncol(X))
  } else {
    processed_owners(wrapped$process, X, inner$processed)
  }
  owners <- lapply(unname(view$inputs[owners[inner$view$source]]), function(at) at[!is.na(at)])
  own <- import$columns
  for_offset <- view$inputs[names(view$inputs) %in% all.vars(model$adapter$offset$expression)]
  # The inner adapter may have recoded factors.
  is_unchanged <- is.null(wrapped$process) &&
    !(is.data.frame(X) && any(vapply(X, is.factor, logical(1))))
  columns <- new_table(
    own$table,
    inherit_owners(own$owners, owners),
    own$positions,
    own$direct & is_unchanged,
    own$lookups,
    c(unlist(owners[own$tangled]), unname(for_offset)),
    own$absent
  )
  cutoffs <- model$adapter$cutoffs[match(wrapped$classes, model$adapter$classes)]
  new_import(
    import$description,
    columns,
    wrapped$classes,
    cutoffs %||% import$cutoffs,
    import$offset,
    function(own) {
      if (!identical(own, view)) {
        inner <- inner_view(wrapped, model_table(own, "any"), view_offset(model, own))
      }
      import$scores(inner$view)
    },
    function(own) {
      import$columns_for(inner_view(wrapped, model_table(own, "any"), view_offset(model, own))$view)
    }
  )
}
