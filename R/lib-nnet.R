#' @export
pfi_adapter.nnet <- function(estimator, ...) {
  packages <- use_library("nnet")
  raw <- adapter_predict(type = "raw", ...)
  # Several outputs without softmax are separate outcomes.
  is_classifier <- estimator$softmax || (estimator$entropy && estimator$n[3] == 1)
  # `lev` also has the levels that training lacked, which have no output.
  labels <- if (estimator$softmax) colnames(estimator$fitted.values) else estimator$lev
  classes <- if (is_classifier) labels %||% code_labels(max(2, estimator$n[3]))
  new_pfi_adapter(
    predict = if (!is_classifier) raw,
    predict_proba = if (is_classifier) raw,
    meaning = if (is_classifier) "class" else "mean",
    classes = classes,
    # Without a formula, the library calls the classes of one output "0" and "1".
    coded = is.null(labels) || (estimator$entropy && is.null(estimator$terms)),
    inputs = nnet_inputs(estimator),
    outcome = adapter_outcome(
      estimator$terms,
      read = if (is_classifier) read_class_counts(classes)
    ),
    trained_on = fitted_trained_on(raw, classes),
    packages = packages,
    native = nnet_native
  )
}

#' @export
pfi_adapter.multinom <- function(estimator, ...) {
  packages <- use_library("nnet")
  classes <- if (length(estimator$lev) > 0) estimator$lev else as.character(estimator$lab)
  has_offset <- length(term_offsets(estimator$terms)) > 0
  shares <- if (has_offset) multinom_with_offset else adapter_predict(type = "probs", ...)
  new_pfi_adapter(
    predict_proba = shares,
    trained_on = fitted_trained_on(shares, classes),
    classes = classes,
    inputs = nnet_inputs(estimator),
    outcome = adapter_outcome(estimator$terms, read = read_class_counts(classes)),
    packages = packages,
    native = nnet_native
  )
}

# The network takes the offset as its last inputs, which the library's own method does not fill.
multinom_with_offset <- function(estimator, X) {
  stats::predict(structure(estimator, class = "nnet"), nnet_design(estimator, X))
}

# What the input units get. Only multinom has one for the intercept.
nnet_design <- function(estimator, X) {
  if (is.null(estimator$terms)) {
    return(as.matrix(numeric_matrix(X)))
  }
  frame <- variable_frame(estimator$terms, X, estimator$xlevels)
  design <- design_matrix(frame, estimator$contrasts)
  if (inherits(estimator, "multinom")) {
    cbind(design, stats::model.offset(frame))
  } else {
    design[, attr(design, "assign") > 0, drop = FALSE]
  }
}

# The scores are the sums of the hidden units, and what each output takes straight from the inputs.
nnet_native <- function(estimator, X, method) {
  sizes <- estimator$n
  # A row for each unit that gives, starting with the bias, and a column for each that takes.
  weights <- matrix(0, 1 + sum(sizes), 1 + sum(sizes))
  weights[cbind(
    estimator$conn + 1,
    rep(seq_len(ncol(weights)), diff(estimator$nconn))
  )] <- estimator$wts
  layers <- split(seq_len(sum(sizes)) + 1, factor(rep(1:3, sizes), 1:3))
  outputs <- weights[, layers[[3]], drop = FALSE]
  link <- if (estimator$nsunits == estimator$nunits) "clipped logistic" else "identity"
  # Two classes keep both scores: one minus the second's share would lose a tiny first one.
  link <- if (estimator$softmax) "softmax" else link
  head <- if (sizes[2] > 0) native_layer(outputs[c(1, layers[[2]]), , drop = FALSE])
  if (!is.null(head)) {
    outputs[1, ] <- 0
    outputs <- if (any(outputs[layers[[1]], ] != 0)) outputs
  }
  first <- cbind(weights[, layers[[2]], drop = FALSE], outputs)
  slopes <- first[layers[[1]], , drop = FALSE]
  scores <- function(X) {
    serial_product(nnet_design(estimator, X), slopes) + rep(first[1, ], each = nrow(X))
  }
  if (is.null(estimator$terms)) {
    return(native_additive(slopes, link = link, scores = scores, head = head))
  }
  is_multinom <- inherits(estimator, "multinom")
  design_native(
    variable_frame(estimator$terms, X, estimator$xlevels),
    estimator$contrasts,
    utils::head(slopes, length(if (is_multinom) estimator$vcoefnames else estimator$coefnames)),
    link,
    scores = scores,
    head = head,
    dropped = if (!is_multinom) 0
  )
}

nnet_inputs <- function(estimator) {
  if (is.null(estimator$terms)) {
    return(adapter_matrix(NULL, estimator$n[1]))
  }
  adapter_formula(estimator$terms, estimator$xlevels, rows = NROW(estimator$fitted.values))
}
