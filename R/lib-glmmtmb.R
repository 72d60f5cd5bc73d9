#' @export
pfi_adapter.glmmTMB <- function(estimator, ...) {
  loadNamespace("glmmTMB")
  options <- utils::modifyList(list(allow.new.levels = TRUE), list(...))
  formulas <- estimator$modelInfo$allForm
  family <- stats::family(estimator)
  parts <- lapply(c("cond", "zi", "disp"), function(part) stats::terms(estimator, component = part))
  bars <- bars_in_use(formulas$formula, options$re.form)
  response <- glmmtmb_predict("response", options)
  zeros <- formulas$ziformula[[length(formulas$ziformula)]]
  is_truncated <- startsWith(family$family, "truncated")
  is_plain <- !is_truncated && identical(zeros, 0)
  mixed_adapter(
    estimator$frame,
    Filter(Negate(is.null), parts),
    c(bars, find_bars(formulas$ziformula), find_bars(formulas$dispformula)),
    family$family %in% c("binomial", "betabinomial"),
    response,
    decision_function = if (is_plain) glmmtmb_predict("link", options),
    packages = "glmmTMB",
    native = function(estimator, X, method) {
      if (!all(names(options) %in% c("allow.new.levels", "re.form"))) {
        native_decline("its options are not supported")
      }
      # A constant share of zeros only shifts the log of the mean.
      if (!is_plain && (is_truncated || !identical(zeros, 1) || family$link != "log")) {
        native_decline("its mean is not a link of one linear predictor")
      }
      effects <- list(
        terms = parts[[1]],
        contrasts = attr(glmmTMB::getME(estimator, "X"), "contrasts"),
        coefficients = glmmTMB::fixef(estimator)$cond
      )
      random <- glmmTMB::ranef(estimator, condVar = FALSE)$cond
      scores <- if (!is_plain) function(X) log(response(estimator, X))
      mixed_native(X, estimator$frame, effects, bars, random, family$link, scores = scores)
    }
  )
}

# The library would evaluate the weights and the subset in its call again, on the new rows.
glmmtmb_predict <- function(type, options) {
  own <- rlang::inject(adapter_predict(type = type, !!!options))
  function(estimator, X) {
    estimator$call$subset <- NULL
    estimator$call$weights <- if ("(weights)" %in% names(estimator$frame)) rep(1, nrow(X))
    own(estimator, X)
  }
}
