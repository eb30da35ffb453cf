evalspec: 1
title: &a [*a]
