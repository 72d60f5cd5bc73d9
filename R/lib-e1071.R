#' @export
pfi_adapter.svm <- function(estimator, ...) {
  packages <- use_library("e1071")
  is_classifier <- estimator$type < 2
  classes <- if (is_classifier) estimator$levels[sort(estimator$labels)]
  # Only classifiers have these attributes.
  attribute <- function(name, predict) function(estimator, X) attr(predict(estimator, X), name)
  shares <- attribute("probabilities", adapter_predict(probability = TRUE, ...))
  decisions <- attribute("decision.values", adapter_predict(decision.values = TRUE, ...))
  # The library orders its classes by first appearance, and favours the first.
  sign <- if (is_classifier && estimator$labels[1] < estimator$labels[2]) -1 else 1
  new_pfi_adapter(
    predict = adapter_predict(...),
    predict_proba = if (is_classifier && estimator$compprob) {
      function(estimator, X) shares(estimator, X)[, classes]
    },
    decision_function = if (length(classes) == 2) {
      function(estimator, X) sign * decisions(estimator, X)
    },
    meaning = if (is_classifier) {
      "class"
    } else if (estimator$type == 2) {
      "unknown"
    } else {
      "mean"
    },
    classes = classes,
    probability_hint = "Fit the model with `probability = TRUE`.",
    inputs = if (is.null(estimator$terms)) {
      adapter_matrix(colnames(estimator$SV), ncol(estimator$SV))
    } else {
      adapter_formula(estimator$terms, estimator$xlevels, rows = length(estimator$fitted))
    },
    outcome = estimator$terms,
    trained_on = training_check(svm_trained_on),
    packages = packages,
    native = function(estimator, X, method) {
      if (!is_classifier || method == "decision_function") {
        return(svm_native(estimator, X, if (is_classifier) sign else 1))
      }
      outputs <- match(estimator$labels, sort(estimator$labels))
      head <- if (method == "predict") {
        native_pairs("votes", outputs)
      } else {
        native_pairs("libsvm", outputs, estimator$probA, estimator$probB)
      }
      svm_native(estimator, X, 1, scores = function(X) decisions(estimator, X), head = head)
    }
  )
}

svm_native <- function(estimator, X, sign, ...) {
  if (estimator$type == 2 || estimator$kernel == 3) {
    native_decline("one-class machines and sigmoid kernels are not supported")
  }
  vectors <- estimator$SV
  if (estimator$sparse) {
    vectors <- Matrix::sparseMatrix(
      j = vectors@ja,
      p = vectors@ia - 1,
      x = vectors@ra,
      dims = vectors@dimension
    )
  }
  machine_native(
    vectors,
    sign * if (estimator$type < 2) svm_pair_coefficients(estimator) else estimator$coefs,
    estimator[c("scaled", "x.scale", "y.scale")],
    switch(
      estimator$kernel + 1,
      NULL,
      list(gamma = estimator$gamma, degree = estimator$degree, constant = estimator$coef0),
      list(gamma = estimator$gamma)
    ),
    if (!is.null(estimator$terms)) variable_frame(estimator$terms, X, estimator$xlevels),
    ...
  )
}

# The vectors stand class by class, each with a coefficient against every other class.
svm_pair_coefficients <- function(estimator) {
  class <- rep(seq_along(estimator$nSV), estimator$nSV)
  own <- as.matrix(estimator$coefs)
  pairs <- utils::combn(length(estimator$nSV), 2, simplify = FALSE)
  do.call(
    cbind,
    lapply(pairs, function(pair) {
      (class == pair[1]) * own[, pair[2] - 1] + (class == pair[2]) * own[, pair[1]]
    })
  )
}

svm_trained_on <- function(estimator, X, y) {
  is_classifier <- estimator$type < 2
  recorded <- if (is_classifier) {
    rep(estimator$labels, estimator$nSV)
  } else if (estimator$type > 2) {
    restored_outcome(unname(estimator$fitted), unname(estimator$residuals))[estimator$index]
  }
  holds_vectors(
    estimator$SV,
    recorded,
    list(scaled = estimator$scaled, x.scale = estimator$x.scale),
    is.null(estimator$terms),
    X,
    outcome_numbers(y, if (is_classifier) estimator$levels)
  )
}

#' @export
pfi_adapter.naiveBayes <- function(estimator, ..., threshold = 0.001, eps = 0) {
  tables <- estimator$tables
  is_numeric <- estimator$isnumeric
  density <- function(values, table, is_numeric) {
    chances <- if (is_numeric) {
      normal_densities(values, table[, 1], at_least(table[, 2], eps, threshold))
    } else {
      level_chances(values, t(table))
    }
    at_least(chances, eps, threshold)
  }
  prototype <- function(table, is_numeric) {
    if (is_numeric) numeric() else factor_prototype(colnames(table))
  }
  new_pfi_adapter(
    predict_proba = adapter_predict(type = "raw", threshold = threshold, eps = eps, ...),
    classes = estimator$levels,
    features = names(tables),
    prototypes = Map(prototype, tables, is_numeric),
    trained_on = training_check(function(estimator, X, y) {
      if (nrow(X) == sum(estimator$apriori)) {
        means <- vapply(tables[is_numeric], function(table) table[, 1], c(estimator$apriori) + 0)
        if (same_class_means(means, .subset(X, colnames(means)), y)) TRUE
      }
    }),
    independent = TRUE,
    packages = use_library("e1071"),
    native = bayes_native(estimator$apriori, names(tables), function(columns) {
      Map(density, columns, tables, is_numeric)
    })
  )
}
