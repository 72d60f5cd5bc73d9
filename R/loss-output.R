# Which loss a model gets by default, and which of its outputs a loss gets.

# The losses for a `target` when the user names none.
default_losses <- function(target, method) {
  if (target$task == "numbers" && target$meaning == "quantile") {
    return(lapply(target$quantiles, builtin_loss, kernel = "pinball"))
  }
  if (target$task == "censored" || target$meaning == "columns") {
    stop_pfi(
      "loss",
      "There is no default loss for {describe_setting(target$meaning, target$task)}.",
      i = survival_hint(target)
    )
  }
  is_link <- identical(method, "decision_function")
  if (target$task == "numbers" && target$meaning == "score" && !is_link) {
    stop_pfi(
      "loss",
      "This model's predictions only rank the rows, so it has no default loss.",
      i = "Give {.arg loss}, such as {.val auc} for an outcome of 0 and 1."
    )
  }
  list(builtin_loss(switch(
    target$task,
    survival = "c_index",
    numbers = "mse",
    classes = switch(
      target$meaning,
      class = "error_rate",
      score = if (is_link) "hinge" else "log_loss",
      "log_loss"
    )
  )))
}

# The output that serves each of `losses`, or the default losses if there are none.
loss_outputs_of <- function(losses, adapter, method) {
  outputs <- lapply(if (length(losses) > 0) losses else list(NULL), loss_output, adapter, method)
  for (output in outputs) {
    if (output$meaning == "survival" && is.null(output$times)) {
      stop_pfi(
        "loss",
        "Survival probabilities need a loss with times.",
        i = "Give {.arg loss} as {.fn survival_brier_score}, {.fn integrated_brier_score},
             {.fn cumulative_dynamic_auc} or {.fn at_times}."
      )
    }
  }
  is_untold <- vapply(outputs, function(one) one$meaning == "response" && !is.null(one$times), TRUE)
  if (!any(is_untold)) {
    return(outputs)
  }
  # A function that is not told the times has one set of its own.
  wants_curves <- !vapply(losses[is_untold], function(loss) "risk" %in% loss$accepts, TRUE)
  times <- unique(lapply(losses[is_untold], `[[`, "times"))
  is_one_set <- length(times) == 1 && !is.unsorted(times[[1]])
  if (!any(wants_curves)) {
    # Without times, its prediction can only be a risk.
    return(if (is_one_set) outputs else lapply(outputs, replace, "times", list(NULL)))
  }
  if (!is_one_set) {
    stop_pfi(
      "method",
      "A function that is not told the times needs the same increasing {.arg times} in all losses.",
      i = "Give {.code method = function(estimator, X, times)}."
    )
  }
  replace(outputs, is_untold, lapply(outputs[is_untold], replace, "meaning", "survival"))
}

# The output of a model that serves `loss`, or the default losses if that is NULL.
# `method` is what the user asked for.
loss_output <- function(loss, adapter, method) {
  if (is.character(method)) {
    return(named_output(adapter, method, sort(loss$times)))
  }
  if (is.null(loss)) {
    return(find_output(adapter, c("probability", "risk")))
  }
  find_output(adapter, loss$wants, loss$quantile, sort(loss$times))
}
