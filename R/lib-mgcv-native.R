# A gam is a design matrix plus smooths, and a smooth of several variables is often a sum of
# products.

gam_native <- function(estimator, X, method) {
  if (inherits(estimator$family, "general.family") || !is.null(estimator$family$predict)) {
    native_decline("the family ", sub("[(].*", "", estimator$family$family), " is not supported")
  }
  collector <- term_collector()
  collect_design(
    collector,
    variable_frame(estimator$pterms, X, estimator$xlevels),
    estimator$contrasts,
    estimator$coefficients[seq_len(estimator$nsdf)]
  )
  training <- estimator[["model"]]
  levels <- lapply(Filter(is.factor, frame_columns(training %||% list())), levels)
  frame <- variable_frame(estimator$terms, X, levels[names(levels) != names(training)[1]])
  for (smooth in estimator$smooth) {
    coefficients <- estimator$coefficients[smooth$first.para:smooth$last.para]
    collect_smooth(collector, smooth, coefficients, frame, training)
  }
  collector$finish(estimator$family$link, elsewhere = term_offsets(estimator$terms))
}

collect_smooth <- function(collector, smooth, coefficients, frame, training) {
  # Brackets say that values are computed from the variables, and are not their own.
  following <- function(names) as.call(c(quote(c), lapply(names, str2lang)))
  plain <- function(name) new_variable(frame[[name]], str2lang(name), name)
  used <- c(smooth$term, setdiff(smooth$by, "NA"))
  frame <- vctrs::new_data_frame(.subset(frame, intersect(used, names(frame))))
  is_simple <- length(frame) == length(used) && !any(vapply(frame, is.matrix, logical(1)))
  by <- NULL
  if (is_simple && smooth$by != "NA") {
    by <- plain(smooth$by)
    if (is.factor(by$values)) {
      by <- new_variable(by$values == smooth$by.level, following(smooth$by), smooth$label)
    }
    used <- smooth$term
    smooth$by <- "NA"
  }
  evaluate <- function(data) {
    part <- function(rows) {
      mgcv::PredictMat(smooth, slice_optional(data, rows %||% TRUE)) %*% coefficients
    }
    in_batches(part, nrow(data), batch_size(data, length(coefficients)))
  }
  tensor <- if (
    is_simple && inherits(smooth, c("tensor.smooth", "t2.smooth")) && !is.null(training)
  ) {
    tensor_parts(smooth$margin, evaluate, frame, training)
  }
  if (!is.null(tensor)) {
    names <- lapply(smooth$margin, `[[`, "term")
    variables <- Map(
      new_variable,
      tensor$bases,
      lapply(names, following),
      paste(smooth$label, seq_along(names))
    )
    collector$add(c(variables, if (!is.null(by)) list(by)), tensor$effects)
  } else if (is_simple && inherits(smooth, "random.effect") && is.null(attr(smooth, "qrc"))) {
    collector$add(c(lapply(used, plain), if (!is.null(by)) list(by)), cbind(coefficients))
  } else {
    whole <- new_variable(
      drop(evaluate(frame)),
      following(used),
      paste(smooth$label, smooth$first.para)
    )
    collector$add(c(list(whole), if (!is.null(by)) list(by)), matrix(1))
  }
}

# The `bases` of a tensor smooth's `margins` on `frame`, and the `effects` of their products; NULL
# if the `training` rows do not determine them. They are found from the smooth's values on a grid,
# which leaves all constraints and changes of basis to mgcv.
tensor_parts <- function(margins, evaluate, frame, training) {
  training <- take_rows(training, spread(nrow(training), 1000))
  knots <- lapply(margins, function(margin) {
    data <- vctrs::new_data_frame(.subset(training, margin$term))
    basis <- mgcv::Predict.matrix(margin, data)
    rows <- utils::head(qr(t(basis), LAPACK = TRUE)$pivot, ncol(basis))
    if (length(rows) == ncol(basis) && rcond(basis[rows, , drop = FALSE]) > 1e-6) {
      list(data = take_rows(data, rows), inverse = solve(basis[rows, , drop = FALSE]))
    }
  })
  if (any(vapply(knots, is.null, logical(1)))) {
    return(NULL)
  }
  widths <- vapply(knots, function(knot) nrow(knot$data), 1)
  grid <- arrayInd(seq_len(prod(widths)), widths)
  effects <- evaluate(vctrs::vec_cbind(
    !!!lapply(seq_along(knots), function(margin) {
      take_rows(knots[[margin]]$data, grid[, margin])
    })
  ))
  for (knot in knots) {
    # Each turn solves along the first margin, and moves it to the end.
    effects <- t(knot$inverse %*% matrix(effects, nrow(knot$inverse)))
  }
  list(bases = lapply(margins, mgcv::Predict.matrix, frame), effects = matrix(effects))
}
