# ranger keeps the outcome's name but not its transformation, which only a formula written out in
# the call shows. A variable in the call is never looked up: it may hold something else by now.
ranger_outcome <- function(estimator) {
  names <- c(estimator$dependent.variable.name, estimator$status.variable.name)
  arguments <- as.list(estimator$call)[-1]
  # The call is as typed: the formula's name may be shortened, or else left out.
  labels <- rlang::names2(arguments)
  given <- arguments[c(
    which(nzchar(labels) & startsWith("formula", labels)),
    which(!nzchar(labels))
  )[1]][[1]]
  formula <- written_formula(given)
  if (!is.null(formula) && all(names %in% all.vars(formula[[2]]))) {
    return(adapter_outcome(formula[[2]], with_surv(formula)))
  }
  if (estimator$treetype == "Survival") {
    # A formula that is out of sight may have recoded the status, and nothing would show it.
    return(
      if (is.null(given) && length(names) == 2) {
        as.call(c(quote(survival::Surv), rlang::syms(names)))
      }
    )
  }
  is_hidden <- !is.null(given) && length(names) == 1 && estimator$treetype == "Regression"
  adapter_outcome(names, verify = if (is_hidden) scale_check(estimator, names))
}

# The formula that an argument spells out, as a formula or as text; NULL if it does not.
written_formula <- function(argument) {
  if (rlang::is_call(argument, c("as.formula", "formula"), 1)) {
    argument <- argument[[2]]
  }
  if (rlang::is_string(argument)) {
    argument <- str2lang(argument)
  }
  if (rlang::is_formula(argument, lhs = TRUE)) argument
}

# For a formula that is out of sight. A transformation shows as errors that are well above the
# forest's own out of bag, and that a straight line through its predictions would mostly remove.
scale_check <- function(estimator, name) {
  function(y, prediction) {
    error <- mean((y - prediction)^2)
    left <- mean(stats::lm.fit(cbind(1, prediction), y)$residuals^2)
    is_clear <- stats::pf((error / left - 1) * (length(y) - 2) / 2, 2, length(y) - 2) > 0.999
    if (isTRUE(error > 2 * max(left, estimator$prediction.error, na.rm = TRUE) && is_clear)) {
      stop_pfi(
        "scale",
        "{.field {name}} is far from the forest's predictions, so its formula may have transformed
         it.",
        i = "Give {.arg y} on the scale that the forest predicts."
      )
    }
  }
}
