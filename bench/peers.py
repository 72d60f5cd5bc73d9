"""Times hidimstat, scikit-learn and sage-importance on two threads, and prints the seconds as JSON.

Usage: peers.py MODEL [cfi FEATURES | sage]
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import sage
from hidimstat import CFI, PFI
from lightgbm import LGBMRegressor
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import Lasso, LinearRegression
from xgboost import XGBRegressor

MODELS: dict[str, Any] = {
    "xgboost": XGBRegressor(n_estimators=300, max_depth=6, learning_rate=0.05, n_jobs=2),
    "lightgbm": LGBMRegressor(n_estimators=300, learning_rate=0.05, n_jobs=2, verbose=-1),
    "gbm": GradientBoostingRegressor(n_estimators=300, max_leaf_nodes=7, max_depth=6),
    "forest": RandomForestRegressor(200, max_features="sqrt", min_samples_split=6, n_jobs=2),
    "lm": LinearRegression(),
    "lasso": Lasso(0.01),
}


def seconds(run: Callable[[], object]) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def sage_seconds(model: Any, X: Any, y: Any) -> float:
    """20 orderings of every row on 100 background rows, scaled up from about two seconds' worth."""
    estimator = sage.PermutationEstimator(sage.MarginalImputer(model, X[:100]), "mse")

    def timed(rows: int) -> float:
        options = {"batch_size": min(rows, 512), "detect_convergence": False, "bar": False}
        return seconds(lambda: estimator(X, y, n_permutations=rows, **options))

    rows = 64 * min(625, max(1, round(2 / timed(64))))
    rows -= rows % min(rows, 512)
    return timed(rows) * 20 * len(y) / rows


def main(name: str, method: str = "pfi", features: str = "20") -> None:
    X, y = make_friedman1(7000, int(features), noise=1, random_state=1)
    train, test = (X[:5000], y[:5000]), (X[5000:], y[5000:])
    model = MODELS[name].fit(*train)
    if method == "sage":
        print(json.dumps({"sage-importance": sage_seconds(model, *test)}))
        return
    tool = (CFI if method == "cfi" else PFI)(model, n_permutations=50)
    answer = {"hidimstat": seconds(lambda: tool.fit(*train).importance(*test))}
    if method == "pfi":
        answer["scikit-learn"] = seconds(
            lambda: permutation_importance(
                model, *test, scoring="neg_mean_squared_error", n_repeats=50
            )
        )
    print(json.dumps(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
