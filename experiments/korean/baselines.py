"""What a classifier has to beat."""

import json
from collections import Counter
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from .splits import lines


def accuracies(train: Path, test: Path) -> dict[str, float]:
    (texts, labels), (test_texts, truths) = load(train), load(test)
    # Runs of characters need no morphemes, and are the usual strong baseline for Korean.
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3), min_df=3, sublinear_tf=True)
    classifier = LinearSVC(C=0.5, tol=0.01, random_state=1).fit(vectors.fit_transform(texts), labels)
    predictions = {
        "Majority class": [Counter(labels).most_common(1)[0][0]] * len(truths),
        "TF-IDF and a linear SVM": classifier.predict(vectors.transform(test_texts)),
    }
    return {
        name: 100 * sum(ours == truth for ours, truth in zip(predicted, truths, strict=True)) / len(truths)
        for name, predicted in predictions.items()
    }


def load(path: Path) -> tuple[list[str], list[str]]:
    rows = [json.loads(line) for line in lines(path.read_text(encoding="utf-8"))]
    return [f"{row['title']} {row.get('abstract', '')}" for row in rows], [row["label"] for row in rows]
