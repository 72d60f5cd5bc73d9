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

# The import of what the adapter's function `method` computes, at `times` for a survival curve.
import_native <- function(model, view, method, times = NULL) {
  adapter <- model$adapter
  if (!is.null(model$method)) {
    native_decline("`method` is a function")
  }
  if (is.null(adapter$native)) {
    native_decline("no native engine for ", class(model$estimator)[1])
  }
  native <- adapter$native
  if (method == "predict_survival") {
    if (!takes_argument(native, "times")) {
      native_decline("no native engine for the survival curves of ", class(model$estimator)[1])
    }
    native <- function(...) adapter$native(..., times = times)
  }
  # The table is a promise, so a large matrix is copied only if the adapter reads it.
  describe <- function(view) {
    suppressWarnings(native(model$estimator, model_table(view, "any"), method))
  }
  description <- describe(view)
  if (inherits(description, "pfi_native_wrapped")) {
    return(import_wrapped(description, model, view, method, times))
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
  link <- if (method == "predict_survival") method else link
  new_import(
    description,
    locate_columns(description$columns, view$data, view$inputs, from_columns),
    adapter$classes,
    adapter$cutoffs,
    view_offset(model, view),
    function(view) {
      predict <- function(predictor, view) {
        X <- model_table(view, "any")
        offset <- if (takes_argument(description$scores, "offset")) view_offset(model, view)
        as_prediction(
          if (is.null(offset)) description$scores(X) else description$scores(X, offset = offset)
        )
      }
      predictor <- new_predictor(model, new_output(adapter, link, times = times), 0)
      predict_in_batches(
        predictor,
        view,
        if (is.null(description$scores)) predict_view else predict
      )
    },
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

import_wrapped <- function(wrapped, model, view, method, times) {
  X <- model_table(view, "any")
  inner <- inner_view(wrapped, X, view_offset(model, view))
  # A wrapper's cutoffs apply to the inner model's probabilities.
  import <- import_native(
    wrapped$inner,
    inner$view,
    if (method == "predict" && !is.null(model$adapter$cutoffs)) "predict_proba" else method,
    times
  )
  if (method == "decision_function" && !identical(wrapped$classes, model$adapter$classes)) {
    native_decline("the wrapper reorders the classes of its decision values")
  }
  stages <- wrapped$stages
  trace <- trace_stages(stages, X, inner$processed, inner$view$data, inner$view$source)
  for_offset <- view$inputs[names(view$inputs) %in% all.vars(model$adapter$offset$expression)]
  columns <- traced_columns(import$columns, trace, unname(view$inputs), unname(for_offset))
  inner_of <- function(other) {
    if (identical(other, view)) {
      return(inner$view)
    }
    made <- inner_view(wrapped, model_table(other, "any"), view_offset(model, other))$view
    if (nrow(made$data) != nrow(other$data)) {
      native_decline("its preprocessing drops rows")
    }
    made
  }
  columns_for <- function(other) import$columns_for(inner_of(other))
  fold <- fold_stages(import$description, import$columns, stages, trace)
  cutoffs <- model$adapter$cutoffs[match(wrapped$classes, model$adapter$classes)]
  new_import(
    fold$description %||% import$description,
    if (is.null(fold)) columns else folded_columns(fold, trace, columns, unname(view$inputs)),
    wrapped$classes,
    cutoffs %||% import$cutoffs,
    import$offset,
    function(other) import$scores(inner_of(other)),
    if (is.null(fold)) columns_for else folded_columns_for(fold, stages, columns_for)
  )
}

# An inner model's `columns`, tied through a `trace` to a view with these `inputs`. The wrapper's
# offset reads those at `for_offset`.
traced_columns <- function(columns, trace, inputs, for_offset) {
  owners <- lapply(trace$owners[[length(trace$owners)]], function(positions) inputs[positions])
  direct <- columns$direct & lengths(columns$owners) == 1
  new_table(
    columns$table,
    inherit_owners(columns$owners, owners),
    columns$positions,
    replace(direct, direct, trace$direct[unlist(columns$owners[direct])]),
    columns$lookups,
    c(unlist(owners[columns$tangled]), for_offset),
    columns$absent
  )
}

# The columns that a `fold` leaves of those from `traced_columns()`.
folded_columns <- function(fold, trace, columns, inputs) {
  owners_at <- function(level, position) inputs[trace$owners[[level]][[position]]]
  folded_table(
    fold,
    trace$tables,
    columns,
    c(Map(owners_at, fold$levels, fold$positions), columns$owners[fold$kept]),
    direct = c(fold$levels == 1, columns$direct[fold$kept]),
    tangled = columns$tangled
  )
}

folded_columns_for <- function(fold, stages, columns_for) {
  needed <- stages[seq_len(max(fold$levels) - 1)]
  owners <- vector("list", length(fold$levels) + length(fold$kept))
  function(view) {
    tables <- stage_tables(needed, model_table(view, "any"))
    folded_table(fold, tables, columns_for(view), owners)
  }
}
