# Which loss a model gets by default, and which of its outputs a loss gets.

# The losses for a `target` when the user names none.
default_losses <- function(target, method) {
  if (target$task == "numbers" && target$meaning == "quantile") {
    return(lapply(target$quantiles, builtin_loss, kernel = "pinball"))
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

# The output of a model that serves `loss`, or the default losses if that is NULL.
# `method` is what the user asked for.
loss_output <- function(loss, adapter, method) {
  if (is.character(method)) {
    return(named_output(adapter, method, loss$times))
  }
  if (is.null(loss)) {
    return(find_output(adapter, c("probability", "risk")))
  }
  find_output(adapter, loss$wants, loss$quantile, loss$times)
}
