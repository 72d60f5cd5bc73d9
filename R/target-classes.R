# Matches the classes of `y` to the model's, by label wherever there are labels.

class_target <- function(y, prediction, adapter, output) {
  own <- if (is.factor(y)) y else own_factor(y, adapter$classes)
  observed <- levels(droplevels(own))
  meaning <- class_meaning(prediction, observed, adapter, output)
  classes <- model_classes(prediction, own, adapter, meaning)
  widths <- c(length(classes), if (length(classes) == 2) 1)
  if (meaning != "class" && !NCOL(prediction) %in% widths) {
    stop_pfi(
      "prediction",
      "The model gives {NCOL(prediction)} number{?s} for each row, but the classes are
       {.val {classes}}."
    )
  }
  by_order <- !all(plain_label(observed) %in% plain_label(classes))
  labels <- if (by_order) class_order(own, classes, adapter$coded) else classes
  truth <- class_codes(own, labels)
  named <- !is.null(named_classes(prediction, own))
  if (by_order) {
    check_class_order(truth, prediction, meaning, classes, labels)
    inform_pfi("classes", "Reading {.val {labels}} in {.arg y} as the model's {.val {classes}}.")
  }
  is_unlabelled <- is_undeclared(adapter$meaning) &&
    meaning != "class" &&
    !named &&
    !identical(classes, adapter$classes)
  if (!by_order && is_unlabelled && adapter$meaning == "unknown") {
    check_class_order(truth, prediction, meaning, classes, labels)
  }
  is_number <- !by_order && (is.numeric(y) || is.logical(y)) && !is.object(y)
  in_own_order <- if (is.factor(y)) class_codes(levels(y), labels) + 1
  new_target(
    "classes",
    meaning,
    prediction,
    truth = list(truth),
    y = list(if (is_number) y else vctrs::new_factor(as.integer(truth) + 1L, classes)),
    precision = adapter$precision,
    order = if (named) colnames(prediction),
    assumption = if (by_order || (is_unlabelled && !is.numeric(y) && !is.logical(y))) {
      paste0("the model's classes are, in order, ", toString(dQuote(labels, FALSE)), ".")
    },
    classes = classes,
    levels = union(classes[in_own_order[in_own_order <= length(classes)]], classes)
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

# What a prediction of classes is. Only an undeclared one is judged by its values.
class_meaning <- function(prediction, observed, adapter, output) {
  if (is.factor(prediction)) {
    return("class")
  }
  in_unit_range <- min(prediction) >= -1e-9 && max(prediction) <= 1 + 1e-9
  if (is_undeclared(output$meaning)) {
    is_labels <- !is.matrix(prediction) &&
      (!in_unit_range || length(observed) > 2) &&
      all(as.character(unique(prediction)) %in% observed)
    return(
      if (is_labels) {
        "class"
      } else if (in_unit_range) {
        "probability"
      } else {
        "score"
      }
    )
  }
  if (!output$meaning %in% c("class", "probability")) {
    return(output$meaning)
  }
  if (!in_unit_range) {
    stop_pfi(
      "prediction",
      "Probabilities must lie between 0 and 1, but the model gives {signif(range(prediction), 3)}.",
      i = method_hint
    )
  }
  "probability"
}

# The labels in a prediction's column names, if they are those of `y`.
named_classes <- function(prediction, y) {
  labels <- sub("^[.]pred_", "", colnames(prediction))
  if (any(plain_label(labels) %in% plain_label(levels(y)))) labels
}

# The classes in the order of the model's outputs.
model_classes <- function(prediction, y, adapter, meaning) {
  declared <- adapter$classes
  # A function around a known model may relabel its classes.
  if (adapter$meaning == "response" && !any(plain_label(declared) %in% plain_label(levels(y)))) {
    declared <- NULL
  }
  if (meaning == "class" && is.null(declared)) {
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

# A prediction of classes as a standardised score for each row and class.
class_scores <- function(prediction, meaning, classes) {
  scores <- if (meaning == "class") {
    outer(class_codes(prediction, classes), seq_along(classes) - 1, "==") + 0
  } else if (is.matrix(prediction)) {
    prediction
  } else {
    cbind(-prediction, prediction)
  }
  scores <- scale(scores)
  replace(scores, is.na(scores), 0)
}

# How many standard errors the mean of `values` lies above zero; 0 if that is unknown.
z_score <- function(values) {
  z <- mean(values) / stats::sd(values) * sqrt(length(values))
  if (is.na(z)) 0 else z
}

# Order is only a convention, so refuse it when the predictions clearly speak for another.
check_class_order <- function(truth, prediction, meaning, classes, labels) {
  scores <- class_scores(prediction, meaning, classes)
  means <- rowsum(scores, truth) / as.vector(table(truth))
  favourite <- max.col(means, "first")[match(truth, sort(unique(truth)))]
  gain <- scores[cbind(seq_along(truth), favourite)] - scores[cbind(seq_along(truth), truth + 1)]
  if (z_score(gain) > 3) {
    stop_pfi(
      "class",
      "The model does not name the classes of {.arg y}, and its predictions contradict taking them
       in the order {.val {labels}}.",
      i = "Give {.arg y} with the labels, and the level order, that the model was trained on."
    )
  }
}
