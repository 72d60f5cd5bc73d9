"""Freezes the answers of hidimstat, sage-importance and scikit-learn: `make fixtures`."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from hidimstat import CFI, LOCO, PFI
from numpy.typing import NDArray
from sage import GroupedMarginalImputer, MarginalImputer, PermutationEstimator
from sklearn import metrics
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression

Array = NDArray[np.float64]
OUTPUT = Path(__file__).parent.parent / "tests/testthat/fixtures/python.json"
ROWS = 200
PERMUTATIONS = 4000
ORDERINGS = 200_000


def losses(generator: np.random.Generator) -> dict[str, Any]:
    """Each loss on small weighted samples, with ties among the scores."""
    rows = 40
    y, prediction, weights = generator.gamma(2, size=(3, rows))
    classes = generator.integers(3, size=rows)
    shares = generator.dirichlet(np.ones(3), rows)
    binary, score = classes % 2, shares[:, 1].round(1).clip(0.05, 0.95)
    decisions = generator.normal(size=(rows, 3))
    numeric, w = (y, prediction), {"sample_weight": weights}
    return {
        "y": y, "prediction": prediction, "weights": weights, "classes": classes,
        "shares": shares, "binary": binary, "score": score, "decisions": decisions,
        "numeric": {
            "mean_squared_error": metrics.mean_squared_error(*numeric, **w),
            "root_mean_squared_error": metrics.root_mean_squared_error(*numeric, **w),
            "mean_absolute_error": metrics.mean_absolute_error(*numeric, **w),
            "r2_score": metrics.r2_score(*numeric, **w),
            "mean_pinball_loss": metrics.mean_pinball_loss(*numeric, **w),
            "mean_poisson_deviance": metrics.mean_poisson_deviance(*numeric, **w),
            "mean_gamma_deviance": metrics.mean_gamma_deviance(*numeric, **w),
        },
        "pinball_90": metrics.mean_pinball_loss(*numeric, alpha=0.9, **w),
        "tweedie": {
            str(power): metrics.mean_tweedie_deviance(
                y - 1 if power <= 0 else np.floor(y) if power < 2 else y,
                prediction, power=power, **w,
            )
            for power in (-1.5, 0, 1, 1.3, 2, 3.5)
        },
        "two": {
            "f1_score": metrics.f1_score(binary, score > 0.5, **w),
            "average_precision_score": metrics.average_precision_score(binary, score, **w),
            "log_loss": metrics.log_loss(binary, score, **w),
            "brier_score_loss": metrics.brier_score_loss(binary, score, **w),
            "roc_auc_score": metrics.roc_auc_score(binary, score, **w),
        },
        "three": {
            "f1_score": metrics.f1_score(classes, shares.argmax(1), average="macro", **w),
            "average_precision_score": metrics.average_precision_score(classes, shares, **w),
            "log_loss": metrics.log_loss(classes, shares, **w),
            "zero_one_loss": metrics.zero_one_loss(classes, shares.argmax(1), **w),
            "accuracy_score": metrics.accuracy_score(classes, shares.argmax(1), **w),
            "balanced_accuracy_score": metrics.balanced_accuracy_score(
                classes, shares.argmax(1), **w
            ),
        },
        "auc_three": metrics.roc_auc_score(classes, shares, multi_class="ovo"),
        "hinge_two": metrics.hinge_loss(binary, decisions[:, 0], **w),
        "hinge_three": metrics.hinge_loss(classes, decisions, **w),
    }  # fmt: skip


def correlated(generator: np.random.Generator, rows: int) -> tuple[Array, Array]:
    """Four Gaussian features, the first two correlated 0.7, and a linear outcome."""
    X = generator.normal(size=(rows, 4))
    X[:, 1] = 0.7 * X[:, 0] + np.sqrt(0.51) * X[:, 1]
    y = X @ [2, 1, -1, 0] + generator.normal(size=rows)
    return X.round(3), y.round(3)


def importances(generator: np.random.Generator) -> dict[str, Any]:
    """With this many permutations the answers are within about 0.3% of their limits."""
    X_train, y_train = correlated(generator, 2 * ROWS)
    X, y = correlated(generator, ROWS)
    linear = LinearRegression().fit(X_train, y_train)
    logistic = LogisticRegression(C=np.inf, tol=1e-10).fit(X_train, y_train > 0)
    many = {"n_permutations": PERMUTATIONS, "random_state": 0}
    classifier = PFI(logistic, loss=metrics.log_loss, method="predict_proba", **many)
    grouped = PFI(linear, features_groups={"pair": [0, 1], "rest": [2, 3]}, **many)
    conditional = CFI(linear, imputation_model_continuous=LinearRegression(), **many)
    own = permutation_importance(
        linear, X, y, scoring="neg_mean_squared_error", n_repeats=PERMUTATIONS, random_state=0
    )

    def run(method: Any, train: Any = y_train, test: Any = y) -> Any:
        method.fit(X_train, train)
        return method.importance(X, test)

    return {
        "X_train": X_train, "y_train": y_train, "X": X, "y": y,
        "sklearn": own.importances_mean,
        "pfi": run(PFI(linear, **many)),
        "pfi_groups": run(grouped),
        "pfi_log_loss": run(classifier, y_train > 0, y > 0),
        "cfi": run(conditional),
        "loco": run(LOCO(linear)),
    }  # fmt: skip


def sage_values(generator: np.random.Generator) -> dict[str, Any]:
    """SAGE values and their Monte Carlo errors, with all scored rows as the background."""
    X_train, y_train = correlated(generator, 2 * ROWS)
    X, y = correlated(generator, 40)

    def with_product(X: Array) -> Array:
        return np.column_stack([X, X[:, 0] * X[:, 2]])

    def crossed(X: Array, y: Array) -> Array:
        return y + 2 * X[:, 0] * X[:, 2]

    linear = LinearRegression().fit(X_train, y_train)
    logistic = LogisticRegression(C=np.inf, tol=1e-10).fit(X_train, y_train > 0)
    product = LinearRegression().fit(with_product(X_train), crossed(X_train, y_train))

    def interaction(X: Array) -> Any:
        return product.predict(with_product(X))

    def run(imputer: Any, outcome: Any, loss: str = "mse") -> dict[str, Any]:
        explanation = PermutationEstimator(imputer, loss, random_state=0)(
            X, outcome, detect_convergence=False, n_permutations=ORDERINGS, bar=False
        )
        return {"values": explanation.values, "std": explanation.std}

    return {
        "X_train": X_train, "y_train": y_train, "X": X, "y": y,
        "linear": run(MarginalImputer(linear, X), y),
        "logistic": run(MarginalImputer(logistic, X), (y > 0).astype(int), "cross entropy"),
        "interaction": run(MarginalImputer(interaction, X), crossed(X, y)),
        "groups": run(GroupedMarginalImputer(interaction, X, [[0, 1], [2], [3]]), crossed(X, y)),
    }  # fmt: skip


def main() -> None:
    generator = np.random.default_rng(0)
    answers = {
        "losses": losses(generator),
        "importances": importances(generator),
        "sage": sage_values(generator),
    }
    OUTPUT.write_text(json.dumps(answers, default=lambda array: array.tolist()) + "\n")


if __name__ == "__main__":
    main()
