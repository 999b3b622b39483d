"""What a closure is: expressions, features, the tensor basis and the closure file."""
