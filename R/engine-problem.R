# Checks a model and data against each other, and readies them for any engine.

# The evaluation problem of a fitted method `object`, a list of:
# * `adapter`, `method`, `predictor`: how to call the model.
# * `data`, `inputs`, `source`: as from `align_columns()`, without the rows that left.
# * `groups`: named column positions in `X`; `columns`: the same in `data`.
# * `rows`: the rows of `X` that stay, with their `weights` and `strata`.
# * `prediction`, `baseline`: for the untouched data, as the model gave it and encoded.
# * `target`, `losses`, `seed`, `batch_size`.
new_problem <- function(object, request) {
  X <- request$X
  adapter <- load_adapter(object$estimator, object$adapter_options)
  if (isTRUE(object$engine != "predict")) {
    adapter$check_model(object$estimator)
  }
  losses <- load_losses(object$loss)
  method <- choose_method(object$method, losses, adapter)

  outcome <- resolve_outcome(request$y, X, adapter)
  weights <- row_argument(request$weights, X, "weights")
  strata <- row_argument(request$strata, X, "strata")
  reserved <- unique(c(outcome$columns, weights$columns, strata$columns))
  outcome <- adapter$read_outcome(list(y = outcome$values, weights = check_weights(weights$values)))

  problem <- new_view(object, adapter, X, reserved)
  problem[c("adapter", "method", "seed", "reserved")] <- list(
    adapter,
    method,
    request$seed,
    reserved
  )
  problem$predictor <- view_predictor(
    object$method,
    method,
    object$estimator,
    adapter,
    problem,
    request$seed
  )
  problem$independent <- if (!is.function(object$method)) adapter$independent
  problem$batch_size <- batch_size(problem$data)
  problem <- keep_usable_rows(problem, rowSums(as.matrix(is.na(outcome$y))) == 0)
  problem$weights <- check_weights(outcome$weights[problem$rows])
  problem$strata <- check_strata(slice_optional(strata$values, problem$rows))

  y_kept <- vctrs::vec_slice(outcome$y, problem$rows)
  problem <- add_target(problem, y_kept, losses)
  if (!is.null(request$y) && method != "function" && is.null(problem$target$classes)) {
    check_outcome_scale(problem$target$y[[1]], problem$baseline, adapter, X, problem$rows)
  }
  problem
}

# `X` as the model of `object` reads it, with the `groups` and `columns` to score.
new_view <- function(object, adapter, X, reserved) {
  view <- align_columns(X, adapter, object$columns, reserved, is.function(object$method))
  view$groups <- resolve_groups(object$features_groups, column_names(X), view$features)
  view$columns <- map_groups(view$groups, match(seq_len(ncol(X)), view$source))
  view
}

most_batch_rows <- 2^17

# The most rows for one predict call. A model makes several copies of what it is given.
# Calls on a matrix have little overhead, so they gain more from staying in the cache.
batch_size <- function(data) {
  max(
    2,
    min(
      floor(memory_budget() / 8 / row_bytes(data)),
      if (is.matrix(data)) most_batch_rows / 4 else most_batch_rows
    )
  )
}

# Rows without an outcome or a prediction leave, as receivers and as donors.
keep_usable_rows <- function(problem, usable) {
  all_rows <- nrow(problem$data)
  problem$rows <- seq_len(all_rows)
  repeat {
    if (sum(usable) < 2) {
      stop_pfi(
        "data",
        "{.arg X} must have at least two rows with an outcome and a prediction, not {sum(usable)}."
      )
    }
    if (!all(usable)) {
      problem$rows <- problem$rows[usable]
      problem$data <- take_rows(problem$data, which(usable))
    }
    # Predicting again after rows leave matters for a model that looks at the whole batch.
    problem <- predict_untouched(problem)
    if (!anyNA(problem$prediction)) {
      break
    }
    usable <- rowSums(as.matrix(is.na(problem$prediction))) == 0
  }
  if (is.numeric(problem$prediction) && !all(is.finite(range(problem$prediction)))) {
    stop_pfi("prediction", "The model must give finite predictions, but some for {.arg X} are not.")
  }
  problem$dropped <- all_rows - length(problem$rows)
  inform_dropped(problem$dropped, all_rows)
  problem
}

inform_dropped <- function(dropped, rows) {
  if (dropped > 0) {
    inform_pfi("rows", "Left out {dropped} of {rows} rows, which have no outcome or no prediction.")
  }
}

# Adds `prediction`. Large data go in batches, which settles `independent` on the way.
predict_untouched <- function(problem) {
  predict <- function(data) {
    predict_available(problem$predictor, data, problem$inputs, problem$method == "function")
  }
  data <- problem$data
  if (nrow(data) > problem$batch_size && is.null(problem$independent)) {
    sample <- take_rows(data, spread(nrow(data), max(problem$batch_size %/% 16, 512)))
    sampled <- try_quietly(predict(sample))
    problem$independent <- !is.null(sampled) &&
      is_batch_independent(problem$predictor, sample, sampled)
  }
  problem$prediction <- if (isTRUE(problem$independent)) {
    in_batches(predict, data, problem$batch_size)
  } else {
    predict(data)
  }
  problem
}

# `predict(data)`, a batch at a time.
in_batches <- function(predict, data, size = batch_size(data)) {
  count <- ceiling(nrow(data) / size)
  if (count == 1) {
    return(predict(data))
  }
  # Interleaved, so that a run of incomplete rows cannot fill a batch.
  batches <- lapply(seq_len(count), seq.int, to = nrow(data), by = count)
  parts <- lapply(batches, function(rows) {
    on.exit(if (count > 4) free_batches())
    predict(take_rows(data, rows))
  })
  vctrs::list_unchop(parts, indices = batches)
}

# Left alone, R lets garbage grow in proportion to the data, far past the budget.
free_batches <- function() {
  gc(verbose = FALSE, full = FALSE)
}

# At most `count` of the positions 1 to `total`, evenly spaced.
spread <- function(total, count) {
  as.integer(round(seq(1, total, length.out = min(total, count))))
}

add_target <- function(problem, y, losses) {
  wants_classes <- any(vapply(losses, function(loss) loss$task == "classes", logical(1)))
  target <- new_target(y, problem$prediction, problem$adapter, problem$method, wants_classes)
  if (length(losses) == 0) {
    is_hinge <- problem$method == "decision_function" && !is.null(target$classes)
    losses <- list(if (is_hinge) builtin_loss("hinge") else default_loss(target))
  }
  problem$target <- target
  problem$baseline <- encode_prediction(problem$prediction, target)
  bound <- bind_losses(losses, target, problem$method, problem$baseline, problem$weights)
  problem$losses <- lapply(bound, function(loss) {
    loss$baseline <- loss_value(loss, problem$baseline, problem$weights)
    check_baseline_loss(loss, loss$baseline)
    loss$constant <- constant_loss(loss, target, NCOL(problem$baseline), problem$weights)
    loss
  })
  problem
}
