"""Alignment and neighbours agree with NumPy."""

import json

from support import Case, np, session, tf, v1


def nearest(rows, count):
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    cosines = unit @ unit.T
    np.fill_diagonal(cosines, -np.inf)
    return np.argsort(-cosines, axis=1)[:, :count]


class Drift(Case):
    def setUp(self):
        super().setUp()
        self.random = np.random.RandomState(5)
        self.a = self.random.normal(size=(300, 24))
        self.rotation = np.linalg.qr(self.random.normal(size=(24, 24)))[0]

    def drift(self, b, *options):
        prefixes = []
        for name, rows in (("a", self.a), ("b", b)):
            with tf.Graph().as_default(), session() as s:
                s.run(v1.Variable(rows, name="words").initializer)
                prefixes.append(v1.train.Saver().save(s, str(self.folder / name)))
        options += ("--neighbours", 10, "--sample", 300, "--json")
        return json.loads(self.ckpt("drift", *prefixes, "words", *options, status=1))

    def test_a_rotated_copy_has_no_aligned_drift_and_full_overlap(self):
        self.assertTrue(self.drift(self.a @ self.rotation)["looks_rotated"])
        aligned = self.drift(self.a @ self.rotation, "--align")
        self.assertLess(aligned["weights"]["mean_l2"], 1e-10)
        self.assertEqual(aligned["neighbour_overlap"]["share"], 1)
        self.assertFalse(self.drift(self.a * 1.1)["looks_rotated"])

    def test_a_noisy_one_has_the_figures_of_numpy(self):
        b = (self.a + 0.5 * self.random.normal(size=self.a.shape)) @ self.rotation
        u, _, vt = np.linalg.svd(b.T @ self.a)
        distances = np.linalg.norm(b @ u @ vt - self.a, axis=1)
        pairs = zip(nearest(self.a, 10), nearest(b, 10))
        overlap = np.mean([len(set(x) & set(y)) / 10 for x, y in pairs])

        got = self.drift(b, "--align")
        self.assertAlmostEqual(got["weights"]["mean_l2"], distances.mean(), places=9)
        moved = [int(row["id"]) for row in got["weights"]["moved_most"]]
        self.assertEqual(moved, list(np.argsort(-distances)[:10]))
        self.assertAlmostEqual(got["neighbour_overlap"]["share"], overlap, places=9)
