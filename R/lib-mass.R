#' @export
pfi_adapter.lda <- function(estimator, ...) {
  discriminant_adapter(estimator, lda_native, ...)
}

#' @export
pfi_adapter.qda <- function(estimator, ...) {
  discriminant_adapter(estimator, qda_native, ...)
}

discriminant_adapter <- function(estimator, native, ...) {
  own <- adapter_predict(...)
  options <- list(...)
  terms <- estimator$terms
  names <- colnames(estimator$means)
  new_pfi_adapter(
    predict_proba = function(estimator, X) {
      own(estimator, if (is.null(terms)) unname(X) else X)$posterior
    },
    # `lev` also has the levels that training lacked.
    classes = names(estimator$counts),
    inputs = if (is.null(terms)) {
      adapter_matrix(names, ncol(estimator$means), made_up = as.character(seq_along(names)))
    } else {
      adapter_formula(terms, estimator$xlevels, rows = estimator$N)
    },
    outcome = terms,
    trained_on = training_check(function(estimator, X, y) {
      columns <- function() lapply(discriminant_variables(estimator, X), `[[`, "values")
      if (nrow(X) == estimator$N && same_class_means(estimator$means, columns(), y)) TRUE
    }),
    independent = has_bare_variables(terms),
    packages = "MASS",
    native = function(estimator, X, method) {
      if (!all(names(options) %in% c("prior", "dimen"))) {
        native_decline("only plug-in estimates are supported")
      }
      native(estimator, X, options$prior %||% estimator$prior, options$dimen %||% Inf)
    }
  )
}

discriminant_variables <- function(estimator, X) {
  if (is.null(estimator$terms)) {
    return(table_variables(X))
  }
  frame <- variable_frame(estimator$terms, X, estimator$xlevels)
  design_variables(frame, estimator$contrasts, intercept = FALSE)
}

# The model's columns in `X`, less their `centre`.
discriminant_design <- function(estimator, X, centre) {
  columns <- lapply(discriminant_variables(estimator, X), `[[`, "values")
  do.call(cbind, unname(columns)) - rep(centre, each = nrow(X))
}

lda_native <- function(estimator, X, prior, dimen) {
  centre <- colSums(prior * estimator$means)
  axes <- estimator$scaling[, seq_len(min(dimen, length(estimator$svd))), drop = FALSE]
  means <- sweep(estimator$means, 2, centre) %*% axes
  slopes <- tcrossprod(axes, means)
  scores <- function(X) {
    serial_product(discriminant_design(estimator, X, centre), slopes) +
      rep(log(prior) - rowSums(means^2) / 2, each = nrow(X))
  }
  if (is.null(estimator$terms)) {
    return(native_additive(slopes, link = "softmax", scores = scores))
  }
  frame <- variable_frame(estimator$terms, X, estimator$xlevels)
  design_native(frame, estimator$contrasts, slopes, "softmax", scores = scores, dropped = 0)
}

# A class's score is a quadratic form: a term for each column, and one for each pair of them.
qda_native <- function(estimator, X, prior, dimen) {
  variables <- discriminant_variables(estimator, X)
  count <- ncol(estimator$means)
  if (length(variables) != count) {
    native_decline("a column is a matrix")
  }
  roots <- asplit(estimator$scaling, 3)
  # The products of columns far from zero would cancel. The others stay, so that they can be drawn.
  centre <- colMeans(estimator$means)
  centre[abs(centre) * sqrt(rowSums(roots[[1]]^2)) < 30] <- 0
  for (at in which(centre != 0)) {
    own <- variables[[at]]
    variables[[at]] <- new_variable(own$values - centre[[at]], call("(", own$expression))
  }
  pairs <- which(upper.tri(diag(count), diag = TRUE), arr.ind = TRUE)
  coefficients <- lapply(seq_along(prior), function(class) {
    form <- tcrossprod(roots[[class]])
    c(form %*% (estimator$means[class, ] - centre), -form[pairs] / (1 + (pairs[, 1] == pairs[, 2])))
  })
  scores <- function(X) {
    design <- discriminant_design(estimator, X, 0)
    do.call(
      cbind,
      lapply(seq_along(prior), function(class) {
        centred <- design - rep(estimator$means[class, ], each = nrow(X))
        distances <- rowSums(serial_product(centred, roots[[class]])^2)
        log(prior[[class]]) - (distances + estimator$ldet[class]) / 2
      })
    )
  }
  native_additive(
    do.call(cbind, coefficients),
    variable_columns(variables),
    "softmax",
    terms = c(as.list(seq_len(count)), Map(c, pairs[, 1], pairs[, 2])),
    scores = scores
  )
}

#' @export
pfi_adapter.polr <- function(estimator, ...) {
  own <- adapter_predict(type = "probs", ...)
  terms <- estimator$terms
  shares <- function(estimator, X) {
    frame <- variable_frame(terms, X, estimator$xlevels)
    cumulative_shares(polr_scores(estimator, frame), estimator$zeta, estimator$method)
  }
  # The library's own method leaves the offset out.
  predict <- if (length(term_offsets(terms)) > 0) shares else own
  new_pfi_adapter(
    predict_proba = predict,
    classes = estimator$lev,
    inputs = adapter_formula(terms, estimator$xlevels, estimator[["model"]], length(estimator$lp)),
    outcome = terms,
    trained_on = training_check(function(estimator, X, y) {
      holds_frame(estimator$model, estimator$model[[1]], X, y)
    }),
    parameters = if (is.null(estimator[["anova"]])) estimator$edf,
    independent = has_bare_variables(terms),
    packages = "MASS",
    native = polr_native
  )
}

polr_scores <- function(estimator, frame) {
  design <- design_matrix(frame, estimator$contrasts)[, names(estimator$coefficients), drop = FALSE]
  -drop(serial_product(design, estimator$coefficients)) - (stats::model.offset(frame) %||% 0)
}

polr_native <- function(estimator, X, method) {
  frame <- function(X) variable_frame(estimator$terms, X, estimator$xlevels)
  # The links of these names are glm's.
  is_clipped <- estimator$method %in% c("probit", "cloglog")
  design_native(
    frame(X),
    estimator$contrasts,
    -estimator$coefficients,
    "identity",
    scores = function(X) polr_scores(estimator, frame(X)),
    head = native_cumulative(estimator$zeta, paste0(if (is_clipped) "plain ", estimator$method)),
    dropped = 0
  )
}
