# A scoring is one prediction with the losses that read it. An engine runs once for each.
# * `predictor`, and the untouched rows' `prediction`; `baseline` is that encoded for the `target`.
# * `independent`: whether a row's prediction ignores the other rows; NULL if not yet known.
# * `ahead`: NULL, or what `predict_with_pairs()` predicted for the check of an import.
# * `losses`: bound, each with its `baseline` and `constant` values and its `position` as asked for.
new_scoring <- function(predictor, prediction, independent, ahead, target, baseline, losses) {
  as.list(environment())
}

# The scorings for `losses`, or for the default ones if there are none. For each loss, `outputs`
# has what it asked for, and `calls` the `predictor`, `prediction` and `independent` that give it.
# `outcome` holds `y`, `weights` and a survival model's `strata`.
plan_scorings <- function(losses, outputs, calls, outcome, method) {
  adapter <- calls[[1]]$predictor$model$adapter
  target_of <- function(position, wants_classes) {
    prediction <- calls[[position]]$prediction
    match_target(outcome$y, prediction, adapter, outputs[[position]], wants_classes, outcome$strata)
  }
  if (length(losses) == 0) {
    targets <- list(target_of(1, FALSE))
    losses <- default_losses(targets[[1]], method)
    each <- rep(1, length(losses))
  } else {
    # Each loss has a target of its own, so that none depends on the others.
    asks <- Map(function(loss, output) list(output, loss$task == "classes"), losses, outputs)
    each <- match(asks, asks)
    targets <- lapply(seq_along(losses), function(own) {
      if (each[own] == own) target_of(own, asks[[own]][[2]])
    })
  }
  encodings <- Map(
    function(call, target) list(call$predictor, target$meaning == "class", target$order),
    calls[each],
    targets[each]
  )
  shared <- first_identical(encodings)
  lapply(unname(split(seq_along(losses), shared)), function(positions) {
    call <- calls[[each[positions[1]]]]
    own <- targets[each[positions]]
    baseline <- encode_prediction(call$prediction, own[[1]])
    bound <- Map(
      function(loss, target, output, position) {
        check_loss_fits(
          loss,
          target,
          baseline,
          describe_output(output, method),
          if (is.null(adapter$predict_proba)) adapter$probability_hint
        )
        score_baseline(
          loss,
          position,
          target,
          baseline,
          outcome$weights,
          output$method == "predict_proba"
        )
      },
      losses[positions],
      own,
      outputs[each[positions]],
      positions
    )
    # The native engines need the classes, if any loss has them.
    target <- Find(function(target) !is.null(target$classes), own) %||% own[[1]]
    new_scoring(
      call$predictor,
      call$prediction,
      call$independent,
      call$ahead,
      target,
      baseline,
      do.call(c, bound)
    )
  })
}

describe_output <- function(output, method) {
  if (is.function(method)) "the `method` function" else paste0("method \"", output$method, "\"")
}

# The bound forms of `loss`, with their values on the `baseline` and for the best constant.
score_baseline <- function(loss, position, target, baseline, weights, as_matrix = FALSE) {
  lapply(bind_loss(loss, target, baseline, weights, as_matrix), function(bound) {
    value <- loss_value(bound, baseline, weights)
    check_baseline_loss(bound, value)
    constant <- constant_loss(bound, target, NCOL(baseline), weights)
    c(bound, list(position = position, baseline = value, constant = constant))
  })
}

# The losses of all `scorings` in the order asked for, and the `slots` that each scoring's fill.
all_losses <- function(scorings) {
  own <- lapply(scorings, `[[`, "losses")
  losses <- do.call(c, own)
  order <- order(vapply(losses, `[[`, 1, "position"))
  slots <- split(order(order), rep(seq_along(own), lengths(own)))
  list(losses = losses[order], slots = unname(slots))
}

loss_names <- function(losses) {
  vapply(losses, `[[`, "", "name")
}

# For each element of the list `values`, the position of the first that is identical to it.
first_identical <- function(values) {
  vapply(values, function(one) Position(function(other) identical(one, other), values), 1L)
}
