#' Losses
#'
#' Pass one of these, or its name, as `loss` to [PFI()] and the other methods.
#' They run in Rust, and can also be called directly. Importance is positive when
#' the model gets worse, for scores such as AUC too. Each loss gets the prediction
#' that it needs, whatever other losses are asked for: `"accuracy"` the model's own
#' class, and `pinball_loss()` its own quantile if it has one.
#'
#' | Name | Function | Needs | Notes |
#' |---|---|---|---|
#' | `"mse"` | `mean_squared_error` | numbers | |
#' | `"rmse"` | `root_mean_squared_error` | numbers | |
#' | `"mae"` | `mean_absolute_error` | numbers | |
#' | `"r2"` | `r2_score` | numbers | 1 - MSE / variance of `y` |
#' | `"pinball"` | `mean_pinball_loss` | numbers | The median; others by `pinball_loss()` |
#' | `"poisson_deviance"` | `mean_poisson_deviance` | positive numbers | |
#' | `"gamma_deviance"` | `mean_gamma_deviance` | positive numbers | |
#' | | `tweedie_loss(power)` | positive numbers | The mean Tweedie deviance |
#' | `"log_loss"` | `log_loss` | probabilities | Clipped at machine epsilon |
#' | `"brier"` | `brier_score_loss` | probabilities | Half the sum over classes |
#' | `"error_rate"` | `zero_one_loss` | classes or probabilities | Ties go to the first class |
#' | `"accuracy"` | `accuracy_score` | classes or probabilities | |
#' | `"balanced_accuracy"` | `balanced_accuracy_score` | classes or probabilities | Mean recall |
#' | `"f1"` | `f1_score` | classes or probabilities | 0 for a class that is never predicted |
#' | `"auc"` | `roc_auc_score` | any score | Hand and Till's for several classes |
#' | `"pr_auc"` | `pr_auc_score` | any score | By trapezoids, as in yardstick |
#' | `"average_precision"` | `average_precision_score` | any score | The same curve by steps |
#' | `"hinge"` | `hinge_loss` | decision values | Crammer and Singer's for several classes |
#' | `"c_index"` | `concordance_index` | risks or times | Harrell's, for a `Surv` outcome |
#'
#' For survival there are also the Brier score and AUC over time, and Uno's C: see
#' [survival_losses].
#'
#' @section The event class:
#' With two classes, `"f1"`, `"pr_auc"` and `"average_precision"` are about the
#' second level of `y`, or 1 or `TRUE`. The printed result names that class. With
#' more, they are the plain mean over the classes that occur in `y`.
#'
#' `"pr_auc"` starts its curve at a precision of 1, which flatters tied predictions:
#' a constant scores over 0.5. For a model with few distinct predictions, such as one
#' tree, prefer `"average_precision"`.
#'
#' @section yardstick metrics:
#' A numeric, class, probability or [survival][survival_losses] metric works as `loss`,
#' and so does a metric set. Its event is the first level of `y`, unless `metric_tweak()`
#' sets `event_level`. These run in Rust, give yardstick's value, and have intervals:
#'
#' | Kind | Metrics |
#' |---|---|
#' | Numeric | `rmse`, `mae`, `mape`, `huber_loss`, `rsq`, `rsq_trad` |
#' | Probability | `mn_log_loss`, `brier_class` |
#' | Ranking | `roc_auc`, `roc_aunu`, `roc_aunp`, `gain_capture`, `pr_auc`, `average_precision` |
#' | Class | `accuracy`, `bal_accuracy`, `kap`, `mcc`, `j_index`, `f_meas`, `detection_prevalence` |
#' | | `sens`, `sensitivity`, `recall`, `spec`, `specificity`, `precision`, `ppv`, `npv` |
#'
#' They still do with a tweak of `estimator`, `event_level`, `beta` or `delta`. Any
#' other metric or tweak is computed by yardstick, more slowly and without intervals.
#'
#' A permutation can leave one of these undefined, as precision is when no event is
#' predicted. An average then leaves out the classes for which it is undefined, and a
#' metric that is undefined altogether counts as 0. If `y` is the cause, as when it has
#' no events, that is an error.
#'
#' @section Your own loss:
#' `loss` can be `function(y, prediction)`, lower being better. It is called on
#' all rows at once and returns one value per row or one number. Only per-row
#' values give intervals and allow `n_permutations = Inf`. To use `weights`, a
#' function that returns one number needs a `weights` argument.
#'
#' `prediction` is what `method` returns, `"predict"` by default. Under
#' `"predict_proba"` it is a matrix with a named column for each class.
#'
#' @param y The outcome: numbers, classes or a `Surv` object.
#' @param prediction A vector, or a matrix with a column for each class. With
#'   two classes, a numeric vector is about the second.
#' @param weights Case weights: a numeric vector, or `NULL`.
#' @param quantile A number between 0 and 1.
#' @param power The power of the mean that the variance follows: at most 0, or at
#'   least 1. 0 gives squared error, 1 the Poisson deviance and 2 the gamma deviance.
#'   From 1, `y` must not be negative, and from 2 it must be positive.
#' @return One number. `pinball_loss()` and `tweedie_loss()` return a loss function.
#' @examples
#' mean_squared_error(c(1, 2, 3), c(1, 2, 5))
#' log_loss(factor(c("no", "yes")), c(0.2, 0.9))
#'
#' model <- lm(mpg ~ wt + hp, mtcars)
#' pfi_importance(model, mtcars, loss = list("rmse", pinball_loss(0.9)))
#' @name losses
NULL

# The function that users see for the built-in loss `kernel`.
loss_function <- function(kernel, quantile = NULL, power = NULL, ...) {
  stored <- list(kernel = kernel, quantile = quantile, power = power, ...)
  structure(
    function(y, prediction, weights = NULL) {
      score_directly(do.call(builtin_loss, stored), y, prediction, weights)
    },
    pfi_loss = stored
  )
}

score_directly <- function(loss, y, prediction, weights) {
  prediction <- as_prediction(prediction)
  rows <- vctrs::new_data_frame(n = NROW(prediction))
  y <- resolve_outcome(y, rows, adapter_outcome())$values
  if (anyNA(y) || anyNA(prediction)) {
    stop_pfi("argument", "{.arg y} and {.arg prediction} must not have missing values.")
  }
  weights <- check_weights(row_argument(weights, rows, "weights")$values)
  adapter <- new_pfi_adapter(identity)
  output <- loss_outputs_of(list(loss), adapter, NULL)[[1]]
  strata <- risk_strata(y, adapter$outcome, rows)
  target <- match_target(y, prediction, adapter, output, loss$task == "classes", strata)
  baseline <- encode_prediction(prediction, target)
  check_loss_fits(loss, target, baseline, "this prediction")
  values <- vapply(bind_loss(loss, target, baseline, weights), loss_value, 1, baseline, weights)
  if (target$task == "survival") values else mean(values)
}

#' @rdname losses
#' @export
mean_squared_error <- loss_function("mse")

#' @rdname losses
#' @export
root_mean_squared_error <- loss_function("rmse")

#' @rdname losses
#' @export
mean_absolute_error <- loss_function("mae")

#' @rdname losses
#' @export
r2_score <- loss_function("r2")

#' @rdname losses
#' @export
mean_pinball_loss <- loss_function("pinball")

#' @rdname losses
#' @export
mean_poisson_deviance <- loss_function("poisson_deviance")

#' @rdname losses
#' @export
mean_gamma_deviance <- loss_function("gamma_deviance")

#' @rdname losses
#' @export
log_loss <- loss_function("log_loss")

#' @rdname losses
#' @export
brier_score_loss <- loss_function("brier")

#' @rdname losses
#' @export
zero_one_loss <- loss_function("error_rate")

#' @rdname losses
#' @export
accuracy_score <- loss_function("accuracy")

#' @rdname losses
#' @export
balanced_accuracy_score <- loss_function("balanced_accuracy")

#' @rdname losses
#' @export
f1_score <- loss_function("f1")

#' @rdname losses
#' @export
roc_auc_score <- loss_function("auc")

#' @rdname losses
#' @export
pr_auc_score <- loss_function("pr_auc")

#' @rdname losses
#' @export
average_precision_score <- loss_function("average_precision")

#' @rdname losses
#' @export
hinge_loss <- loss_function("hinge")

#' @rdname losses
#' @export
concordance_index <- loss_function("c_index")

#' @rdname losses
#' @export
pinball_loss <- function(quantile) {
  check_between(quantile, "quantile")
  loss_function("pinball", quantile)
}

#' @rdname losses
#' @export
tweedie_loss <- function(power) {
  if (!is_number(power) || !is.finite(power) || (power > 0 && power < 1)) {
    stop_argument("power", "a finite number that is at most 0 or at least 1", power)
  }
  loss_function("tweedie", power = power)
}
