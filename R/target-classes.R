# Matches the classes of `y` to the model's, by label wherever there are labels.

# TRUE and 1, and FALSE and 0, name the same class.
plain_label <- function(labels) {
  replace(replace(labels, labels %in% "TRUE", "1"), labels %in% "FALSE", "0")
}

# Each label's class, counted from 0; one past the last for a label that is none of `classes`.
class_codes <- function(labels, classes) {
  labels <- as.factor(labels)
  codes <- match(plain_label(levels(labels)), plain_label(classes), length(classes) + 1L) - 1
  codes[labels]
}

class_target <- function(y, prediction, adapter, method) {
  own <- if (is.factor(y)) y else own_factor(y, adapter$classes)
  observed <- levels(droplevels(own))
  form <- prediction_form(prediction, observed, adapter, method)
  classes <- model_classes(prediction, own, adapter, method, form)
  by_order <- !all(plain_label(observed) %in% plain_label(classes))
  if (by_order) {
    order <- class_order(own, classes, isFALSE(adapter$labelled))
    truth <- class_codes(own, order)
  } else {
    truth <- class_codes(own, classes)
  }
  if (form != "class" && !NCOL(prediction) %in% c(length(classes), if (length(classes) == 2) 1)) {
    stop_pfi(
      "prediction",
      "The model gives {NCOL(prediction)} number{?s} for each row, but the classes are
       {.val {classes}}."
    )
  }
  if (by_order) {
    check_class_order(truth, prediction, form, classes, order)
  }
  is_number <- !by_order && (is.numeric(y) || is.logical(y)) && !is.object(y)
  list(
    form = form,
    classes = classes,
    truth = list(truth),
    y = list(if (is_number) y else vctrs::new_factor(as.integer(truth) + 1L, classes)),
    columns = if (!is.null(named_classes(prediction, own))) colnames(prediction)
  )
}

# `y` as a factor with its levels in order of value. Only distinct values are turned into text.
own_factor <- function(y, classes) {
  values <- unlabel(y)
  first <- which(!duplicated(values))
  first <- first[order(values[first])]
  labels <- as_labels(vctrs::vec_slice(y, first), classes)
  factor(labels, unique(labels))[match(values, values[first])]
}

prediction_form <- function(prediction, observed, adapter, method) {
  if (is.factor(prediction)) {
    return("class")
  }
  if (method == "decision_function") {
    return("decision")
  }
  in_unit_range <- min(prediction) >= -1e-9 && max(prediction) <= 1 + 1e-9
  if (method == "predict_proba" && !in_unit_range) {
    stop_pfi(
      "prediction",
      "Probabilities must lie between 0 and 1, but the model gives {signif(range(prediction), 3)}."
    )
  }
  if (method != "function" && adapter$known) {
    return(if (is.null(adapter$classes)) "value" else "probability")
  }
  is_labels <- !is.matrix(prediction) &&
    (!in_unit_range || length(observed) > 2) &&
    all(as.character(unique(prediction)) %in% observed)
  if (is_labels) {
    "class"
  } else if (in_unit_range) {
    "probability"
  } else {
    "decision"
  }
}

# The labels in a prediction's column names, if they are those of `y`.
named_classes <- function(prediction, y) {
  labels <- sub("^[.]pred_", "", colnames(prediction))
  if (any(plain_label(labels) %in% plain_label(levels(y)))) labels
}

# The classes in the order of the model's outputs.
model_classes <- function(prediction, y, adapter, method, form) {
  declared <- adapter$classes
  # A function around a known model may relabel its classes.
  if (method == "function" && !any(plain_label(declared) %in% plain_label(levels(y)))) {
    declared <- NULL
  }
  if (form == "class" && is.null(declared)) {
    predicted <- levels(as.factor(prediction))
    shared <- any(plain_label(predicted) %in% plain_label(levels(y)))
    return(c(if (shared) levels(y), predicted[!plain_label(predicted) %in% plain_label(levels(y))]))
  }
  classes <- named_classes(prediction, y) %||% declared
  if (!is.null(classes)) {
    return(classes)
  }
  count <- max(NCOL(prediction), 2)
  if (all(plain_label(levels(y)) %in% 0:1) && count == 2) {
    return(if (nlevels(y) == 2) levels(y)[order(plain_label(levels(y)))] else c("0", "1"))
  }
  if (nlevels(y) > count) levels(droplevels(y)) else levels(y)
}

# The labels of `y` in the order of `classes`, where they share no label with them.
# That is allowed only where one side is mere codes, such as 0 and 1.
class_order <- function(y, classes, model_has_codes) {
  observed <- plain_label(levels(droplevels(y)))
  if (!any(observed %in% plain_label(classes))) {
    if (length(classes) == 2 && all(observed %in% 0:1)) {
      return(c("0", "1"))
    }
    labels <- if (nlevels(y) > length(classes)) levels(droplevels(y)) else levels(y)
    if (model_has_codes && length(labels) == length(classes)) {
      return(labels)
    }
  }
  stop_unseen(levels(droplevels(y))[!observed %in% plain_label(classes)], classes)
}

stop_unseen <- function(unseen, classes) {
  stop_pfi(
    "class",
    "{.arg y} has {cli::qty(unseen)}class{?es} {.val {unseen}}, which the model never saw.",
    i = "The model knows {.val {classes}}."
  )
}

# Order is only a convention, so refuse it when the predictions clearly speak for another.
check_class_order <- function(truth, prediction, form, classes, order) {
  count <- length(classes)
  scores <- if (form == "class") {
    outer(class_codes(prediction, classes), seq_len(count) - 1, "==") + 0
  } else if (is.matrix(prediction)) {
    prediction
  } else {
    cbind(-prediction, prediction)
  }
  scores <- scale(scores)
  scores[is.na(scores)] <- 0
  means <- rowsum(scores, truth) / as.vector(table(truth))
  favourite <- max.col(means, "first")[match(truth, sort(unique(truth)))]
  gain <- scores[cbind(seq_along(truth), favourite)] - scores[cbind(seq_along(truth), truth + 1)]
  if (isTRUE(mean(gain) > 3 * stats::sd(gain) / sqrt(length(gain)))) {
    stop_pfi(
      "class",
      "The classes of {.arg y} are not the model's, and its predictions contradict reading
       {.val {order}} as {.val {classes}}.",
      i = "Give {.arg y} with the labels that the model was trained on."
    )
  }
  inform_pfi("classes", "Reading {.val {order}} in {.arg y} as the model's {.val {classes}}.")
}
