#' @export
pfi_adapter.lmerMod <- function(estimator, ...) {
  loadNamespace("lme4")
  options <- utils::modifyList(list(allow.new.levels = TRUE), list(...))
  own <- rlang::inject(adapter_predict(type = "link", !!!options))
  frame <- stats::model.frame(estimator)
  family <- stats::family(estimator)
  # A dot in the formula is expanded anew for each prediction, in the order of the columns.
  order <- names_in(term_variables(attr(frame, "terms")))
  # lme4 leaves out of its predictions an offset that was given as an argument.
  link <- function(estimator, X, offset = 0) own(estimator, X[intersect(order, names(X))]) + offset
  columns <- vctrs::new_data_frame(rlang::rep_named(order, list(logical())))
  fixed <- stats::terms(estimator, data = columns)
  bars <- bars_in_use(stats::formula(estimator), options$re.form)
  mixed_adapter(
    frame,
    list(fixed),
    bars,
    family$family == "binomial",
    if (family$link == "identity") link else function(...) family$linkinv(link(...)),
    decision_function = link,
    offset = argument_offset(list(call = stats::getCall(estimator), model = frame, terms = fixed)),
    packages = "lme4",
    native = function(estimator, X, method) {
      is_partial <- length(find_bars(options$re.form)) > 0
      if (is_partial || !all(names(options) %in% c("allow.new.levels", "re.form"))) {
        native_decline("its options are not supported")
      }
      effects <- list(
        terms = fixed,
        contrasts = attr(lme4::getME(estimator, "X"), "contrasts"),
        coefficients = lme4::fixef(estimator, add.dropped = TRUE)
      )
      mixed_native(X, frame, effects, bars, lme4::ranef(estimator, condVar = FALSE), family$link)
    }
  )
}

#' @export
pfi_adapter.glmerMod <- pfi_adapter.lmerMod
