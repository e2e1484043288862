// For each job, the examples to click: a name, and what goes in the fields.
export const EXAMPLES = {
  derive: {
    "Least squares": { cost: "f(x) = ||A x - b||^2" },
    "Ridge": {
      cost: "J(w) = ||X w - y||^2 + lambda ||w||^2",
      let: "lambda > 0",
      find: "normal-equations",
    },
    "Logistic loss": {
      cost: "p_i = sigmoid(x_i^T w)\nJ(w) = -sum_{i=1}^n (y_i log(p_i) + (1 - y_i) log(1 - p_i))",
    },
    "Log-determinant": {
      cost: "f(S) = \\operatorname{tr}(S C) - \\log\\det S",
      let: "S \\succ 0; C = C^T",
    },
    "With numbers": { cost: "f(x, y) = x^2 y + sin(x y)", at: "x = 2, y = 0" },
  },
  check: {
    "A lost factor": {
      derivation: `f(x) = ||A x - b||^2
     = (A x - b)^T (A x - b)
     = x^T A^T A x - 2 b^T A x + b^T b
grad f(x) = A^T A x - 2 A^T b`,
    },
    "An unstated assumption": {
      derivation: String.raw`Let $A \in \mathbb{R}^{n \times n}$ and $f(x) = x^T A x$. Then
\begin{align*}
  \nabla f(x) &= A x + A^T x \\
              &= 2 A x
\end{align*}`,
    },
    "A correct one": {
      derivation: `f(x) = log(1 + exp(x))
f'(x) = exp(x) / (1 + exp(x))
      = 1 / (1 + exp(-x))`,
    },
  },
  fit: {
    "A line": {
      model: "eaten = a + b*weeks",
      table: "weeks,eaten\n2,5\n7,20\n13,14\n16,32\n22,22\n27,38",
    },
    "Cooling tea": {
      model: "degrees = room + gap*exp(-k*minutes)",
      table: "minutes,degrees\n0,88.2\n5,72.6\n10,61.3\n15,51.7\n20,45.2\n30,35.0\n45,27.6\n60,24.1",
    },
  },
};
