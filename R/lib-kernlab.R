#' @export
pfi_adapter.ksvm <- function(estimator, ...) {
  packages <- use_library("kernlab")
  predict <- function(type) adapter_predict(type = type, ..., .predict = kernlab::predict)
  response <- predict("response")
  vectors <- kernlab::xmatrix(estimator)
  vectors <- if (is.list(vectors)) vectors[[1]] else vectors
  type <- kernlab::type(estimator)
  is_classifier <- grepl("svc$", type) && type != "one-svc"
  classes <- if (is_classifier) as.character(kernlab::lev(estimator))
  new_pfi_adapter(
    predict = if (is_classifier) {
      function(estimator, X) factor(response(estimator, X), classes)
    } else {
      response
    },
    predict_proba = if (is_classifier && !is.null(kernlab::prob.model(estimator)[[1]])) {
      predict("probabilities")
    },
    # Asked for decision values, these two types give classes.
    decision_function = if (length(classes) == 2 && !type %in% c("spoc-svc", "kbb-svc")) {
      predict("decision")
    },
    meaning = if (is_classifier) {
      "class"
    } else if (type == "one-svc") {
      "unknown"
    } else {
      "mean"
    },
    classes = classes,
    probability_hint = "Fit the model with `prob.model = TRUE`.",
    inputs = if (is.null(estimator@terms)) {
      adapter_matrix(colnames(vectors), ncol(vectors))
    } else {
      ksvm_formula_inputs(estimator, colnames(vectors))
    },
    outcome = estimator@terms,
    trained_on = ksvm_trained_on(classes),
    packages = packages,
    native = function(estimator, X, method) {
      if (!is_classifier || method == "decision_function") {
        return(ksvm_native(estimator, X, 1))
      }
      sigmoids <- function(name) vapply(kernlab::prob.model(estimator), `[[`, 1, name)
      head <- if (method == "predict") {
        native_pairs("votes", seq_along(classes))
      } else {
        native_pairs("kernlab", seq_along(classes), sigmoids("A"), -sigmoids("B"))
      }
      # The library's decision values favour the second class of each pair.
      scores <- function(X) -predict("decision")(estimator, X)
      ksvm_native(estimator, X, -1, scores = scores, head = head)
    }
  )
}

ksvm_native <- function(estimator, X, sign, ...) {
  settings <- kernlab::kpar(estimator@kernelf)
  if (estimator@type %in% c("one-svc", "spoc-svc", "kbb-svc")) {
    native_decline("the type ", estimator@type, " is not supported")
  }
  kernel <- switch(
    class(estimator@kernelf)[1],
    vanillakernel = NULL,
    rbfkernel = list(gamma = settings$sigma),
    polykernel = list(gamma = settings$scale, degree = settings$degree, constant = settings$offset),
    native_decline("the kernel ", class(estimator@kernelf)[1], " is not supported")
  )
  vectors <- estimator@xmatrix
  coefficients <- estimator@coef
  if (is.list(vectors)) {
    # Each pair of classes has its own copy of its vectors. The core is quickest with them by class.
    rows <- unlist(estimator@alphaindex)
    distinct <- unique(rows)
    distinct <- distinct[order(estimator@ymatrix[distinct])]
    vectors <- do.call(rbind, vectors)[match(distinct, rows), , drop = FALSE]
    coefficients <- do.call(
      cbind,
      Map(
        function(own, values) {
          replace(numeric(length(distinct)), match(own, distinct), values)
        },
        estimator@alphaindex,
        coefficients
      )
    )
  }
  frame <- if (!is.null(estimator@terms)) variable_frame(estimator@terms, X, NULL)
  machine_native(vectors, sign * coefficients, estimator@scaling, kernel, frame, ...)
}

ksvm_trained_on <- function(classes) {
  training_check(function(estimator, X, y) {
    # With several classes there is a machine for each pair, and they share rows.
    vectors <- estimator@xmatrix
    vectors <- if (is.list(vectors)) do.call(rbind, vectors) else vectors
    rows <- unlist(estimator@alphaindex)
    if (length(rows) != nrow(vectors) || estimator@type %in% c("one-svc", "spoc-svc", "kbb-svc")) {
      return(NA)
    }
    first <- !duplicated(rows)
    recorded <- as.vector(estimator@ymatrix)
    y <- outcome_numbers(y, classes)
    scaling <- estimator@scaling
    if (!is.null(classes)) {
      recorded <- match(recorded, sort(unique(recorded)))
    } else if (!is.null(scaling$y.scale)) {
      y <- (y - scaling$y.scale[["scaled:center"]]) / scaling$y.scale[["scaled:scale"]]
    }
    vectors <- vectors[first, , drop = FALSE]
    holds_vectors(vectors, recorded[rows[first]], scaling, is.null(estimator@terms), X, y)
  })
}

# kernlab keeps no factor levels, but its support vectors name the `dummies`.
ksvm_formula_inputs <- function(estimator, dummies) {
  terms <- estimator@terms
  rows <- NROW(estimator@fitted)
  plain <- adapter_formula(terms, rows = rows)
  labels <- attr(terms, "term.labels")
  # Scaling passes the names through a data frame.
  spell <- if (identical(dummies, make.names(dummies))) make.names else function(names, ...) names
  stems <- spell(labels)
  term_of <- vapply(dummies, function(dummy) which.max(startsWith(dummy, stems) * nchar(stems)), 1L)
  having <- function(is_kind) names(Filter(is_kind, plain$prototypes[plain$features]))
  # There is no intercept, so the first factor has a dummy for every level.
  first <- having(is_categorical)[1]
  names <- rlang::set_names(as.character(setdiff(having(is.factor), having(is.ordered))))
  term <- lapply(names, function(name) match(deparse(as.name(name), backtick = TRUE), labels))
  known <- lapply(term, function(at) substring(dummies[term_of %in% at], nchar(stems[at]) + 1))
  prepare <- function(data) {
    for (name in names) {
      levels <- ksvm_levels(data[[name]], known[[name]], name, name != first, spell)
      data[[name]] <- conform(data[[name]], factor_prototype(levels), name)
    }
    data
  }
  prototypes <- lapply(names, function(name) {
    is_whole <- name == first && !any(grepl(".", known[[name]], fixed = TRUE))
    text_prototype(if (is_whole) known[[name]])
  })
  adapter_formula(terms, rows = rows, prototypes = prototypes, prepare = prepare)
}

# The training levels of `values`, from the `known` ones that have a dummy, as `spell()` left them.
# `values` is a factor only if `fit()` recorded its levels.
ksvm_levels <- function(values, known, name, has_reference, spell) {
  as_dummy <- function(labels, ...) substring(spell(paste0("x", printable(labels)), ...), 2)
  with_dummy <- if (has_reference) levels(values)[-1] else levels(values)
  if (is.factor(values) && identical(as_dummy(with_dummy, unique = TRUE), known)) {
    return(levels(values))
  }
  labels <- setdiff(values, c(NA, ""))
  spelt <- as_dummy(labels)
  is_changed <- spelt != labels & spelt %in% known
  if (any(is_changed & (spelt %in% spelt[duplicated(spelt)] | paste0(spelt, ".1") %in% known))) {
    stop_pfi(
      "column",
      "The model keeps the labels of {.field {name}} without their punctuation, and some are
       alike.",
      i = "Call {.fn fit} on the training data."
    )
  }
  if (any(is_changed)) {
    assume("the levels {.val {spelt[is_changed]}} of {name} stand for {.val {labels[is_changed]}}.")
    known[match(spelt[is_changed], known)] <- labels[is_changed]
  }
  # A misspelling of a known level must not pass for the one without a dummy.
  others <- labels[!loose_labels(labels) %in% loose_labels(known)]
  if (has_reference && length(others) > 0) {
    assume("the first level of {name} was {.val {printable(others[1])}} in training.")
  }
  c(if (has_reference) c(others, "(reference)")[1], known)
}
